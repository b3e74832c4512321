name: kernfit
description: Checks that CUDA and OpenCL code fits its build, toolkit, driver and card, and annotates the pull request

inputs:
  paths:
    description: The files and folders to check, one on each line
    default: .
  gpus:
    description: The cards that the code must run on, one on each line. They replace those of the settings.
    default: ''
  args:
    description: More arguments for `kernfit check`, separated by spaces
    default: ''
  program:
    description: The path of a kernfit program. Without one, the action compiles its own once, and caches it.
    default: ''

runs:
  using: composite
  steps:
    - id: source
      if: inputs.program == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find CMakeLists.txt cmake data include src tools/profile -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "digest=${digest%% *}" >> "$GITHUB_OUTPUT"

    - id: built
      if: inputs.program == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/kernfit
        key: kernfit-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    - if: inputs.program == '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: |
        docker run --rm -v "$GITHUB_ACTION_PATH:/source:ro" -v "$RUNNER_TEMP/kernfit:/out" debian:12 sh -ec '
          apt-get update
          apt-get install -y --no-install-recommends $(/source/scripts/setup.sh --list-build)
          cmake -S /source -B /build -G Ninja -DCMAKE_BUILD_TYPE=Release -DKERNFIT_TESTS=OFF
          cmake --build /build --target kernfit
          llvm-strip-22 -o /out/kernfit /build/kernfit'

    # Saved here, because a job that ends with findings has failed, and saves no cache at its end.
    - if: inputs.program == '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/kernfit
        key: ${{ steps.built.outputs.cache-primary-key }}

    - shell: bash
      env:
        KERNFIT_PROGRAM: ${{ inputs.program || format('{0}/kernfit/kernfit', runner.temp) }}
        KERNFIT_PATHS: ${{ inputs.paths }}
        KERNFIT_GPUS: ${{ inputs.gpus }}
        KERNFIT_ARGS: ${{ inputs.args }}
      run: '"$GITHUB_ACTION_PATH/packaging/github_action.sh"'
