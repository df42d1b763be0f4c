#!/usr/bin/env bash
# Builds dist/opsgate-VERSION-TARGET.tar.gz for this platform, and prints its path.
set -euo pipefail
cd "$(dirname "$0")/../.."

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
cargo install --locked --no-track --path . --root "$staging"

name=opsgate-$("$staging/bin/opsgate" --version | cut -d' ' -f2)-$(rustc --print host-tuple)
mv "$staging/bin" "$staging/$name"
# Only tracked files, so that no local key or setting gets in.
git ls-files -z README.md CHANGELOG.md LICENSE docs | tar --null -cT - | tar -xC "$staging/$name"
mkdir -p dist
tar -czf "dist/$name.tar.gz" -C "$staging" "$name"
echo "dist/$name.tar.gz"
