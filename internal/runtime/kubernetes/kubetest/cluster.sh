# Runs node.sh in namespaces and cgroups of its own until standard input closes, and then removes
# all of it. So even a test that is killed leaves nothing. The working directory is scratch space.
set -euo pipefail

# A child of this process's own cgroup in each hierarchy, so that the caller's limits still hold.
cgroups=()
while IFS=: read -r _ controllers path; do
	hierarchy=${controllers#name=}
	parent=/sys/fs/cgroup/${hierarchy:-unified}${path%/}
	[[ -d $parent ]] && cgroups+=("$parent/${PWD##*/}")
done </proc/self/cgroup

take_down() {
	set +e
	[[ -n ${node:-} ]] && kill -KILL "$node" && wait "$node"
	for cgroup in "${cgroups[@]}"; do
		# A cgroup is busy until the kernel has finished with its last process.
		for _ in {1..300}; do
			[[ -d $cgroup ]] || continue 2
			find "$cgroup" -depth -type d -delete 2>/dev/null || sleep 0.1
		done
		echo "cannot remove $cgroup" >&2
		exit 1
	done
	rm -rf --one-file-system "$PWD"
	exit
}
trap take_down EXIT

for cgroup in "${cgroups[@]}"; do
	mkdir "$cgroup"
	if [[ -f $cgroup/cpuset.cpus ]]; then
		cat "$cgroup/../cpuset.cpus" >"$cgroup/cpuset.cpus"
		cat "$cgroup/../cpuset.mems" >"$cgroup/cpuset.mems"
	elif [[ -f $cgroup/cpu.shares ]]; then
		echo 4096 >"$cgroup/cpu.shares" # By default the whole cluster would weigh as one thread.
	fi
done

(
	for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
	echo "$BASHPID" >pid
	exec unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc --propagation private bash node.sh
) >node.log 2>&1 &
node=$!
read -r _ || true
