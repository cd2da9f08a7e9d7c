#!/usr/bin/env bash
# Run a small version of every study on a real single-node Slurm, and compare with a local run.
# Needs root and Debian's slurm-wlm, munge and iproute2. The cluster lives in its own network, mount
# and process namespaces: it has only loopback, and it ends with this script.
set -euo pipefail
ROOT="$(cd "$(dirname "$0")/../.." && pwd)"
export PATH="$ROOT/.venv/bin:$PATH:/usr/sbin"
SMOKE="$ROOT/config/smoke.yaml"

if [[ "${1:-}" != --inside ]]; then
    for tool in slurmctld slurmd munged ip; do
        command -v $tool >/dev/null || { echo "No $tool: apt-get install slurm-wlm munge iproute2" >&2; exit 1; }
    done
    DIR="$(mktemp -d)"
    chmod 755 "$DIR"
    echo "Working in $DIR, which is kept if the check fails."
    snakemake --snakefile "$ROOT/Snakefile" --directory "$DIR/local" --configfile "$SMOKE" --cores 2 --quiet rules
    # The only step that needs the network, done before submission.
    snakemake --snakefile "$ROOT/Snakefile" --directory "$DIR/cluster" --configfile "$SMOKE" --cores 1 --quiet rules -- download
    unshare --net --uts --mount --pid --fork --mount-proc --kill-child bash "$0" --inside "$DIR"
    python "$ROOT/tests/system/compare.py" "$DIR/local/results" "$DIR/cluster/results"
    efeflow verify "$DIR/cluster"
    rm -rf "$DIR"
    exit
fi

DIR="$2"
mkdir -p "$DIR"/{etc,run,state,spool}
hostname localhost
ip link set lo up
ip addr add 127.0.0.2/8 dev lo  # with one loopback address alone, Slurm resolves no name
mknod "$DIR/gpu0" c 1 3         # a device that Slurm can hand out as a GPU
cat >"$DIR/etc/slurm.conf" <<CONF
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$DIR/run/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$DIR/state
SlurmdSpoolDir=$DIR/spool
SlurmctldPidFile=$DIR/run/slurmctld.pid
SlurmdPidFile=$DIR/run/slurmd.pid
SlurmctldLogFile=$DIR/slurmctld.log
SlurmdLogFile=$DIR/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
MinJobAge=7200
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:1 State=UNKNOWN
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
echo "NodeName=localhost Name=gpu File=$DIR/gpu0" >"$DIR/etc/gres.conf"
mount --bind "$DIR/etc" /etc/slurm  # jobs lose SLURM_CONF, so the file must be in its usual place

mungekey --create --keyfile "$DIR/munge.key"
munged --key-file "$DIR/munge.key" --socket "$DIR/run/munge.sock" --pid-file "$DIR/run/munged.pid" \
    --log-file "$DIR/munged.log" --seed-file "$DIR/munged.seed"
slurmctld
slurmd -N localhost
timeout 60 bash -c 'until sinfo --noheader --format %T | grep -qx idle; do sleep 1; done'

snakemake --snakefile "$ROOT/Snakefile" --directory "$DIR/cluster" --configfile "$SMOKE" \
    --profile "$ROOT/profiles/slurm" --slurm-no-account --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 \
    --default-resources slurm_partition=main

completed="$(squeue --noheader --states COMPLETED | wc -l)"
echo "Slurm completed $completed jobs."
((completed > 0))
