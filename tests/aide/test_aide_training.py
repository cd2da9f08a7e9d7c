import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import log_softmax
from torch.distributions import Normal, kl_divergence

from efeflow import InputError
from efeflow.aide.augmentation import WordVAE, augment
from efeflow.aide.decoder import TextDecoder, source_texts, train_decoder
from efeflow.aide.diffusion import Planner, train_planner
from efeflow.aide.encoder import SentenceEncoder, contrastive_loss, fine_tune
from efeflow.aide.forecast import train_forecaster
from efeflow.aide.greedy import END, START, Memory, decode_greedily
from efeflow.aide.style import CONTENT, with_stance
from efeflow.aide.training import Run, train
from efeflow.pipeline.steps.aide.common import resumable
from efeflow.settings.aide import (
    Augmentation,
    Decoder,
    Diffusion,
    Dynamics,
    Encoder,
    Job,
    Outlook,
    Policies,
    Preference,
    Training,
)

ROWS = np.arange(64), np.arange(64, 80)


def regress(settings, run=Run(), stop_after=None, held_out_sign=1.0):  # noqa: B008
    """The weights of a noisy regression with dropout, and the batches that it was trained on."""
    x = torch.randn(80, 3, generator=torch.Generator().manual_seed(0))
    y = x.sum(1) * torch.where(torch.arange(80) < 64, 1, held_out_sign)
    seen = []

    def loss(model, batch):
        if model.training:
            if len(seen) == stop_after:
                raise KeyboardInterrupt
            seen.append(batch)
        return ((model(x[batch])[:, 0] - y[batch]) ** 2).mean()

    model = train(
        lambda: torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(3, 1)), loss, ROWS, settings, run
    )
    return model[1].weight.detach(), seen


@pytest.mark.parametrize("stop_after", [1, 10, 12, 27])
def test_a_killed_run_resumes_to_the_very_same_weights(tmp_path, stop_after):
    settings = Training(epochs=6, batch_size=16, learning_rate=0.05, refit=True)
    whole, batches = regress(settings)
    run = Run(0, tmp_path, save_every=0)
    with pytest.raises(KeyboardInterrupt):
        regress(settings, run, stop_after)
    resumed, rest = regress(settings, run)
    assert torch.equal(resumed, whole)
    assert len(rest) == len(batches) - stop_after


def test_checkpoints_outlive_a_kill_but_not_a_change_of_input(tmp_path):
    job, data = Job(seed=0, threads=1, checkpoints=str(tmp_path / "kept")), tmp_path / "data"

    def finds_a_checkpoint(content):
        data.write_text(content)
        with pytest.raises(KeyboardInterrupt), resumable("aide.diffusion:train", job, data=data) as run:
            found = run.checkpoints.exists()
            run.checkpoints.mkdir(parents=True, exist_ok=True)
            raise KeyboardInterrupt
        return found

    assert [finds_a_checkpoint(content) for content in "aaba"] == [False, True, False, False]
    with resumable("aide.diffusion:train", job, data=data):
        pass
    assert not (tmp_path / "kept").exists()


def test_training_stops_early_and_refits_for_the_best_number_of_epochs():
    settings = Training(epochs=50, patience=3, batch_size=16, learning_rate=0.05)
    _, batches = regress(settings, held_out_sign=-1)
    assert len(batches) == (1 + 3) * 4
    assert np.concatenate(batches).max() < 64
    _, refitted = regress(settings.model_copy(update={"refit": True}), held_out_sign=-1)
    assert sorted(np.concatenate(refitted[len(batches) :])) == list(range(80))


def test_divergence_names_the_setting():
    with pytest.raises(InputError, match="learning_rate"):
        regress(Training(epochs=2), held_out_sign=float("nan"))


def test_the_vaes_divergence_is_that_of_its_posterior_from_the_prior():
    vae, counts = WordVAE(torch.ones(5)), torch.rand(3, 5)
    mean, log_variance = vae.encoder(counts.log1p()).chunk(2, dim=-1)
    expected = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1)).sum(-1)
    torch.testing.assert_close(vae(counts)[1], expected)


def test_the_vae_learns_topics_and_its_rewrites_are_checked():
    rng = np.random.default_rng(0)
    topics = [[f"{stem}{letter}" for letter in "abcdef"] for stem in ("sun", "ice")]
    texts = [f"Ann saw 12 {' '.join(rng.choice(topics[i % 2], 30))}." for i in range(80)]
    settings = Augmentation(epochs=40, patience=40, batch_size=16, replaced=0.5, min_similarity=0.9999)

    def embed(batch):
        counts = np.array([[text.count("sun"), text.count("ice")] for text in batch])
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    table = augment(texts, ROWS, embed, settings, Run())
    strays = np.array([row.text.count(("ice", "sun")[row.row % 2]) for row in table.itertuples()])
    assert strays.mean() < 1.5  # 7.5 without learning
    assert (table["kept"] == (strays == 0)).all()
    assert table["text"].str.match(r"Ann \w+ 12 ").all()


def test_the_contrastive_loss_is_equation_3():
    a, b = torch.nn.functional.normalize(torch.randn(2, 5, 4), dim=-1)
    expected = -np.diag(log_softmax((a @ b.T).numpy() / 0.3, axis=1)).mean()
    assert contrastive_loss(a, b, 0.3).item() == pytest.approx(expected, rel=1e-5)


def test_the_encoder_learns_to_match_held_out_pairs(pretrained, table):
    pairs = [(text, text.partition(". ")[2]) for text in table["text"][::4][:80]]

    def held_out_loss(encoder):
        sides = (torch.tensor(encoder.embed(side)) for side in zip(*pairs[64:], strict=True))
        return contrastive_loss(*sides, temperature=0.1)

    settings = Encoder(epochs=10, batch_size=16, learning_rate=0.01)
    tuned = fine_tune(pretrained / "encoder", pairs, ROWS, settings, Run())
    assert held_out_loss(tuned) < 0.8 * held_out_loss(SentenceEncoder(pretrained / "encoder", 128))


def test_the_state_space_model_learns_a_cycle_that_a_static_one_cannot():
    rng = np.random.default_rng(0)
    entity, time = np.divmod(np.arange(30 * 16), 16)
    score = 10 * np.sin(0.7 * time + rng.uniform(0, 7, 30)[entity]) + rng.normal(0, 0.3, len(time))
    split = np.where(entity < 24, "train", "val")
    records = pd.DataFrame({"entity": entity, "score": score, "split": split}).assign(
        text="note", reference=""
    )
    accuracy = {}
    for recurrent in (True, False):
        given = Outlook(horizon=2, flat_below=3), recurrent, Dynamics(epochs=15, refit=False), Run()
        forecaster, observed = train_forecaster(records, rng.normal(size=(len(time), 4)), *given)
        realised = forecaster.trend.realised(records)
        rows = np.flatnonzero((split == "val") & (realised >= 0))
        rolled = forecaster._replace(readout=None).forecast(records, observed, rows, Policies(), Preference())
        accuracy[recurrent] = (rolled.probabilities.argmax(axis=1) == realised[rows]).mean()
    assert accuracy[True] > max(0.75, accuracy[False] + 0.1)


def test_diffusion_learns_two_modes_where_regression_gives_their_mean(tmp_path):
    rng = np.random.default_rng(0)
    direction, mode = rng.integers(2, size=600), rng.choice([-1, 1], 600)
    content = np.hstack(
        [np.tile(x[:, None], CONTENT // 2) for x in (mode, 2 * direction - 1)], dtype=np.float32
    )
    rows, settings = np.split(np.arange(600), [500]), Diffusion(epochs=100, width=64, refit=False)
    train_planner(np.zeros((600, 2), np.float32), direction, content, rows, settings, Run()).save(tmp_path)
    planner = Planner.load(tmp_path)
    context = planner.context(torch.zeros(1, 200, 2), torch.ones(1, 200, dtype=torch.long))
    modes, stated = (
        half.mean(1) for half in planner.sample(context, torch.randn(1, 200, CONTENT))[0].chunk(2, 1)
    )
    assert stated.mean() == pytest.approx(1, abs=0.2)
    assert min((modes > 0.5).float().mean(), (modes < -0.5).float().mean()) > 0.3
    assert planner.predict(context)[0, 0, 0].abs() < 0.2


def test_the_decoder_learns_to_write_the_target_that_a_latent_stands_for(study):
    decoder, targets = (
        TextDecoder.load(study.model / "decoder"),
        study.table("targets").query("split == 'val'"),
    )
    sources = source_texts(study.table("corpus"), targets["row"].to_numpy())
    latents = with_stance(np.stack(targets["content"]), targets["direction"].to_numpy())

    def overlap(given):
        written = decoder.write(sources, np.arange(len(sources)), given)
        pairs = [(set(a.split()), set(b.split())) for a, b in zip(written, targets["target"], strict=True)]
        return np.mean([len(a & b) / len(a | b) for a, b in pairs])

    assert overlap(latents) > max(0.4, overlap(latents[::-1].copy()) + 0.1)


def test_the_seed_alone_decides_the_decoders_weights(pretrained, table):
    texts, weights = (table["text"].tolist()[:80], table["reference"].tolist()[:80]), []
    for elsewhere in (1, 2):
        torch.manual_seed(elsewhere)
        given = np.ones((80, 2), np.float32), ROWS, Decoder(epochs=1, source_tokens=16), Run()
        weights.append(train_decoder(pretrained / "decoder", *texts, *given).state_dict())
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_drafts_logits_do_not_depend_on_the_drafts_beside_it(study):
    decoder, logits = TextDecoder.load(study.model / "decoder"), []
    decoder.head.register_forward_hook(lambda _, __, output: logits.append(output[0]))
    latents = np.random.default_rng(0).normal(size=(40, decoder.config["latent_size"]))
    sources = ["higher: 50, 40.", "lower: 40, 50."]
    alone = decoder.write(sources[:1], np.zeros(1, int), latents[:1])
    steps = len(logits)
    assert decoder.write(sources, np.arange(40) // 25, latents)[:1] == alone
    torch.testing.assert_close(logits[:steps], logits[steps : 2 * steps], rtol=0, atol=1e-4)


def test_shared_decoding_picks_the_tokens_that_transformers_would(study, monkeypatch):
    monkeypatch.setattr("efeflow.aide.decoder.fast_dtype", lambda: torch.float32)
    decoder = TextDecoder.load(study.model / "decoder").float()
    states, mask = decoder.read(["higher: 50, 40.", "lower: 40, 50. The team met Norvale Institute."])
    source = torch.tensor([0, 0, 0, 1, 1], device=states.device)
    latents = torch.randn(5, decoder.config["latent_size"], generator=torch.Generator().manual_seed(0))
    memory = Memory(states, mask, source, *decoder.to(states.device).conditioning(latents, 5))
    written = decode_greedily(decoder.decoder, decoder.head, memory, 1, 30)
    inputs = torch.cat([torch.full_like(written[:, :1], START), written[:, :-1]], dim=1)
    logits = decoder.head(decoder(inputs, states[source], mask[source], latents))
    for tokens, scores in zip(written.tolist(), logits, strict=True):
        for i, token in enumerate(tokens[: [*tokens, END].index(END) + 1]):
            repeats = {tokens[k + 2] for k in range(i - 2) if tokens[k : k + 2] == tokens[i - 2 : i]}
            allowed = set(range(END + (i == 0), scores.shape[1])) - repeats
            assert token == max(allowed, key=scores[i].tolist().__getitem__)
