"""Failures that a user can mend, told in a sentence instead of a traceback."""

import errno

from efeflow.errors import InputError

AIDE_MODULES = (
    "torch",
    "transformers",
    "diffusers",
    "safetensors",
    "sklearn",
    "sacrebleu",
    "rouge_score",
    "bert_score",
)
INSTALL_AIDE = (
    "AIDE needs the `aide` extra (torch, transformers, diffusers): in efeflow's folder, run "
    "`pip install '.[aide]'`, or add [aide] to the wheel or URL that you installed from"
)


def plain_cause(error: BaseException) -> str | None:
    """What went wrong and what to do, or None for a fault in the code."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and (error.name or "").partition(".")[0] in AIDE_MODULES:
        return INSTALL_AIDE
    if isinstance(error, MemoryError):
        return "out of memory: make the design smaller, or give the job more"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"the disk is full ({error.strerror}): free some space and run the same command again"
    if isinstance(error, PermissionError):
        return f"{error.filename}: {error.strerror}"
    return None
