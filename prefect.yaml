# For teams with their own Prefect server and worker; `spendtide serve` needs none of this.
# Install Spendtide where the worker runs, then:
#   SPENDTIDE_PROJECT=/absolute/path/to/project prefect deploy --all
name: spendtide

# The flows come from the installed package, so there is no code to fetch.
pull: []

definitions:
  work_pool: &work_pool
    name: spendtide
    job_variables:
      env:
        DO_NOT_TRACK: "1"

deployments:
  - name: spendtide
    entrypoint: spendtide.flows.flows.monthly
    parameters:
      project: "{{ $SPENDTIDE_PROJECT }}"
    # A worker has no use for `schedule` in spendtide.toml. Give the same zone as there.
    schedules:
      - cron: "0 6 5 * *"
        timezone: UTC
        slug: monthly
    work_pool: *work_pool

  - name: spendtide
    entrypoint: spendtide.flows.flows.backfill
    parameters:
      project: "{{ $SPENDTIDE_PROJECT }}"
    work_pool: *work_pool

  - name: spendtide
    entrypoint: spendtide.flows.mine.flow.mine
    parameters:
      project: "{{ $SPENDTIDE_PROJECT }}"
    work_pool: *work_pool
