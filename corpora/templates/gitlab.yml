# Tests the sandbox that sandproof.json names, in four shards. In .gitlab-ci.yml, write:
#   include: sandproof.gitlab-ci.yml
# Set the variables SANDPROOF_URL (a git URL of Sandproof's source) and SANDPROOF_REF (the commit
# or tag to use). The runner must let jobs make namespaces; Docker's default settings do not.

.sandproof:
  stage: test
  image: debian:12
  before_script:
    - apt-get update -qq && apt-get install -qq -y git ca-certificates
    - git clone --quiet "${SANDPROOF_URL:?}" /opt/sandproof
    - git -C /opt/sandproof checkout --quiet "${SANDPROOF_REF:-HEAD}"
    - /opt/sandproof/scripts/install /usr/local
    # Install or build your sandbox here.

sandproof-shard:
  extends: .sandproof
  parallel: 4
  script:
    # The merged report decides, so only bad usage (2) or a crash fails a shard.
    - sandproof run --plan sandproof.json --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX" || case $? in 1 | 3) ;; *) exit 2 ;; esac
  artifacts:
    paths: [shards/]
    expire_in: 1 day

sandproof:
  extends: .sandproof
  needs: [sandproof-shard]
  script:
    # To fail only for what got worse, add: --baseline sandproof.baseline.json
    - sandproof merge --out sandproof-report shards/*/report.json
  artifacts:
    when: always
    paths: [sandproof-report/]
    reports:
      junit: sandproof-report/junit.xml
