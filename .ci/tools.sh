# shellcheck shell=bash
# Source this to put what .ci/install has installed on the PATH.
export TEST_TOOLS=${TEST_TOOLS:-$HOME/.cache/opsgate-tools}
export PATH=$TEST_TOOLS/clients/bin:$TEST_TOOLS/node/bin:$PATH:/usr/sbin:$TEST_TOOLS/rust/bin
export LLVM_COV=$TEST_TOOLS/rust/bin/llvm-cov LLVM_PROFDATA=$TEST_TOOLS/rust/bin/llvm-profdata
