# shellcheck shell=bash
# Builds the test guest's kernel, initramfs and disk from Debian's packages, which are unpacked and
# never installed. All is kept in $guest until the list of packages or this file changes.

guest=build/guest

# unpack FOLDER PACKAGE...
unpack() {
    local folder=$1 archive
    shift
    mkdir -p "$folder" "$folder.debs"
    (cd "$folder.debs" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$@")
    for archive in "$folder.debs"/*.deb; do
        dpkg-deb --fsys-tarfile "$archive" | tar -x -p --keep-directory-symlink -C "$folder" \
            --exclude=./usr/share/{doc,man,locale,info}
    done
    rm -r "$folder.debs"
}

# Prints what apt would install on an empty system.
closure_of() {
    apt-get install --simulate -qq --no-install-recommends -o Dir::State::status=/dev/null \
        -o Dir::Cache::pkgcache= "$@" | awk '$1 == "Inst" { print $2 }'
}

build_kernel() {
    local package
    package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
    unpack "$guest/kernel" "${package:?the guest needs the package lists of Debian: apt-get update}"
    mv "$guest"/kernel/boot/vmlinuz-* "$guest/vmlinuz"
}

# Does the little that the packages' own scripts would have done.
configure_root() {
    local root=$1
    printf '%s\n' root:x:0:0::/root:/bin/bash nobody:x:65534:65534::/:/bin/false >"$root/etc/passwd"
    printf '%s\n' root:x:0: nogroup:x:65534: docker:x:999: >"$root/etc/group"
    echo "127.0.0.1 localhost" >"$root/etc/hosts"
    : >"$root/etc/resolv.conf"
    ln -sf mawk "$root/usr/bin/awk"
    ln -sf which.debianutils "$root/usr/bin/which"
    ln -sf iptables-legacy "$root/usr/sbin/iptables"
    ln -sf ip6tables-legacy "$root/usr/sbin/ip6tables"
    rm -rf "$root/var/run" && ln -s ../run "$root/var/run"
    mkdir -p "$root"/{opt,srv,mnt,usr/local}
    /usr/sbin/ldconfig -r "$root" 2>/dev/null || true
    /usr/bin/python3 -m compileall -q -s "$root" -p / "$root"/usr/lib/python3.* >/dev/null || true
}

build_initramfs() {
    local root=$1 version=$2 stage=$guest/initramfs.d module count=10
    mkdir -p "$stage"/{dev,disk,modules}
    cp "$root/bin/busybox" "$stage/"
    cp tests/guest/first-init "$stage/init"
    /usr/sbin/modprobe -d "$root" -S "$version" --show-depends -a virtio_mmio virtio_blk |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
        while read -r module; do cp "$module" "$stage/modules/$((count++)).ko"; done
    (cd "$stage" && find . | cpio --quiet -o -H newc -R 0:0) >"$guest/initramfs"
    rm -r "$stage"
}

build_disk() {
    local root=$PWD/$guest/root wanted packages folder version
    mapfile -t wanted < <(sed -e '/^#/d' tests/guest/packages.txt)
    mapfile -t packages < <(closure_of "${wanted[@]}")
    for folder in bin sbin lib lib64; do
        mkdir -p "$root/usr/$folder"
        ln -s "usr/$folder" "$root/$folder"
    done
    unpack "$root" "${packages[@]}"
    cp -a "$guest/kernel/lib/modules" "$root/usr/lib/"
    version=$(ls "$root/usr/lib/modules")
    /usr/sbin/depmod -b "$root" "$version"
    configure_root "$root"
    build_initramfs "$root" "$version"
    /usr/sbin/mke2fs -q -t ext4 -O ^has_journal -d "$root" "$guest/disk" 3G >/dev/null
    rm -rf "$root"
}

# guest_build kernel|disk: makes it, and what it needs, unless that is done.
guest_build() {
    local stamp lock
    stamp=$(cat scripts/lib/guest_image.sh tests/guest/{packages.txt,first-init} | sha256sum)
    mkdir -p build
    exec {lock}>"$guest.lock"
    flock "$lock"
    if [[ $(cat "$guest/stamp" 2>/dev/null) != "$stamp" ]]; then
        rm -rf "$guest"
        apt-cache show linux-image-cloud-amd64 &>/dev/null || apt-get update -qq >&2
        build_kernel
        echo "$stamp" >"$guest/stamp"
    fi
    if [[ $1 == disk && ! -e $guest/whole ]]; then
        echo "Building the test guest in $guest" >&2
        rm -rf "$guest"/{root,root.debs,disk,initramfs.d}
        build_disk
        touch "$guest/whole"
    fi
    exec {lock}>&-
}
