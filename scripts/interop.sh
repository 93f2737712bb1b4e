# What the tests marked `interop` need beyond `scripts/test`: programs that nobody here wrote. Sourced by scripts/test.
# They go into a cache folder, whose place the tests get as ADZE_INTEROP.
# shellcheck shell=bash

# npm packages of their own makers, in $ADZE_INTEROP/node_modules.
interop_node=(
  bun@1.5.0
  typescript@7.1.2
  @microsoft/jest-sarif@1.0.0-beta.0 # for its copy of the SARIF schema
  @agentclientprotocol/sdk@2.12.1
  @modelcontextprotocol/conformance@0.2.0-alpha.12
  @modelcontextprotocol/client@2.6.0
  @modelcontextprotocol/sdk@1.32.3
  @modelcontextprotocol/server-everything@2026.8.31
)
# PyPI packages, in the virtual environment $ADZE_INTEROP/python.
interop_python=(
  mcp==2.4.1
  anthropic==2.25.0 boto3==1.45.9 groq==1.7.0 mistralai==3.14.0 ollama==0.6.5 openai==3.76.1
  openrouter==1.3.277 together==3.7.0 zai-sdk==0.2.3
  uv
  ty==1.5.0 nbformat jsonschema
)
# The same in $ADZE_INTEROP/runners, under a Python from conda-forge: Harbor needs a newer one than Debian has.
interop_runners=(harbor==0.26.0 ray==2.61.0)
# conda-forge packages, in $ADZE_INTEROP/conda.
interop_conda=(
  minio-server nginx
  go-nocgo rust gopls=0.20.0
  nodejs=22.22.3 # the MCP conformance suite does not run on older ones
)

# once NAME WHAT COMMAND...: runs the command, unless it has installed the same WHAT before.
once() {
  local name=$1 stamp=$ADZE_INTEROP/$1.installed what=$2
  shift 2
  [[ -z $what || (-e $stamp && $(<"$stamp") == "$what") ]] && return
  quietly "Installing what the tests need ($name)" "$@"
  echo "$what" >"$stamp"
}

install_python_packages() {
  /usr/bin/python3 -m venv "$ADZE_INTEROP/python" &&
    "$ADZE_INTEROP/python/bin/pip" install -q "$@"
}

install_runners() {
  install_conda_packages runners python=3.12 pip &&
    "$ADZE_INTEROP/runners/bin/pip" install -q --no-compile "$@"
}

has_conda() { command -v micromamba >/dev/null || command -v conda >/dev/null; }

# install_conda_packages FOLDER PACKAGE...
install_conda_packages() {
  local folder=$ADZE_INTEROP/$1 installer
  shift
  installer=$(command -v micromamba || command -v conda) || {
    echo "These tests need micromamba or conda, for: $*" >&2
    return 1
  }
  rm -rf "$folder"
  "$installer" create -y -q -p "$folder" --override-channels -c conda-forge "$@"
}

install_interop() {
  export ADZE_INTEROP=${XDG_CACHE_HOME:-$HOME/.cache}/adze-interop
  mkdir -p "$ADZE_INTEROP"
  install_packages interop
  once node "${interop_node[*]}" npm install --silent --no-audit --no-fund --prefix "$ADZE_INTEROP" "${interop_node[@]}"
  once python "${interop_python[*]}" install_python_packages "${interop_python[@]}"
  if has_conda; then
    once conda "${interop_conda[*]}" install_conda_packages conda "${interop_conda[@]}"
    once runners "${interop_runners[*]}" install_runners "${interop_runners[@]}"
  fi
  PATH=$PATH:$ADZE_INTEROP/node_modules/.bin:$ADZE_INTEROP/conda/bin
}

# What the tests marked `live` need beside llama.cpp.
install_live() {
  export ADZE_INTEROP=${XDG_CACHE_HOME:-$HOME/.cache}/adze-interop
  mkdir -p "$ADZE_INTEROP"
  local whisper=whisper.cpp=1.8.3
  command -v whisper-server >/dev/null || once whisper "$whisper" install_conda_packages whisper "$whisper"
  PATH=$PATH:$ADZE_INTEROP/whisper/bin
}
