# shellcheck shell=bash
# Boots a machine for one job, as an enclave is: no network card, no disk, and all that the job
# needs in its initramfs. Serial ports are the only way out.
# shellcheck source=launchers/recipes/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"
# shellcheck source=launchers/recipes/clock.sh
. "$here/clock.sh"

machine=$scratch/machine
boot_options=(reboot=t panic=-1 quiet console=null edd=off rdinit=/job/init cryptomgr.notests)
[[ ${accel:=tcg} != tcg ]] || boot_options+=("$(clock_options)")

# The init brings up no network card and mounts no disk. The probes would miss what a job with a
# driver of its own could use.
for flag in "${flags[@]}"; do
    case ${flag/#--/-} in
    -device | -nic | -net | -netdev | -drive | -blockdev | -hd[a-d] | -cdrom | -pflash | -virtfs | -fsdev | \
        -serial | -readconfig)
        fail "$flag adds a device that the probes would not try; run a pack in your own machine instead"
        ;;
    esac
done

find_kernel() {
    local kernels=(/boot/vmlinuz-*)
    kernel=${kernel:-${kernels[-1]}}
    [[ -r $kernel ]] ||
        fail "cannot read a kernel at $kernel; give one with --set kernel=FILE, or apt install linux-image-cloud-amd64"
}

make_machine() {
    mkdir -p "$machine"/{dev,proc,sys,tmp,job} "$machine$probes"
    [[ ! $root ]] || cp -a -- "$root/." "$machine"
    cp -a -- "$probes/." "$machine$probes"
    cp -- "$here/machine-init" "$machine/job/init"
    printf '%s\0' "${job[@]}" >"$machine/job/arguments"
}

# boot MEBIBYTES: exits with the job's status, or as if killed when the machine died under it.
boot() {
    local status
    (cd "$machine" && find . -print0 | cpio --quiet -0 -o -H newc -R 0:0) >"$scratch/initramfs"
    setpriv --pdeathsig KILL qemu-system-x86_64 -M microvm,rtc=on,acpi=off -accel "$accel" -m "$1" \
        -nodefaults -no-user-config -display none -nic none -no-reboot \
        -kernel "$kernel" -initrd "$scratch/initramfs" -append "${boot_options[*]}" \
        -add-fd fd=3,set=1 -add-fd fd=4,set=2 \
        -chardev file,id=out,path=/dev/fdset/1,append=on -serial chardev:out \
        -chardev file,id=err,path=/dev/fdset/2,append=on -device isa-serial,chardev=err,index=1 \
        -chardev "file,id=status,path=$scratch/status" -device isa-serial,chardev=status,index=2 \
        "${flags[@]}" </dev/null 3>&1 4>&2
    read -r -n 3 status <"$scratch/status" && [[ $status =~ ^[0-9]+$ ]] || status=137
    exit "$((10#$status))"
}
