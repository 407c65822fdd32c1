# Copy into .gitlab-ci.yml, and set the variable SVERIFY_REPOSITORY to where sverify is cloned from.
sverify:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    SITE: .
    SLURM: "24.05"
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends git ca-certificates
    - git clone --depth 1 "$SVERIFY_REPOSITORY" /opt/sverify
    - ln -s /opt/sverify/scripts/run /usr/local/bin/sverify
  script:
    - sverify diff "git:$CI_MERGE_REQUEST_DIFF_BASE_SHA" "$SITE" --slurm-version "$SLURM" --format junit -o sverify.xml || true
    - sverify diff "git:$CI_MERGE_REQUEST_DIFF_BASE_SHA" "$SITE" --slurm-version "$SLURM"
  artifacts:
    when: always
    reports:
      junit: sverify.xml
