# Fuzzes the service or broker that sandproof.json names. Each night starts from the corpus of the last.
# Add a pipeline schedule, and in .gitlab-ci.yml write:
#   include: sandproof-fuzz.gitlab-ci.yml
# Set the variables SANDPROOF_URL (a git URL of Sandproof's source) and SANDPROOF_REF (the commit
# or tag to use). The runner must let jobs make namespaces; Docker's default settings do not.

sandproof-fuzz:
  stage: test
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: sandproof-fuzz
  timeout: 1h
  cache:
    key: sandproof-corpus
    paths: [sandproof-corpus/]
    # Also after a finding: its input is in the corpus, and fails each night until it is fixed.
    when: always
  before_script:
    - apt-get update -qq && apt-get install -qq -y git ca-certificates
    - git clone --quiet "${SANDPROOF_URL:?}" /opt/sandproof
    - git -C /opt/sandproof checkout --quiet "${SANDPROOF_REF:-HEAD}"
    - /opt/sandproof/scripts/install /usr/local
    # Install or build your service here.
  script:
    # To accept known findings, commit a night's fuzz.json under this name.
    - if [ -f sandproof.fuzz-baseline.json ]; then set -- --baseline sandproof.fuzz-baseline.json; else set --; fi
    - sandproof fuzz --plan sandproof.json --seconds 1800 --keep sandproof-corpus --out sandproof-fuzz-report "$@"
  artifacts:
    when: always
    paths: [sandproof-fuzz-report/]
    reports:
      junit: sandproof-fuzz-report/junit.xml
