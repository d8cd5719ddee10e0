import subprocess

import pytest
import yaml

from tests.deploy.stack import DEPLOY, tool

RULES_FILE = DEPLOY / "prometheus/alerts.yml"
RULES = {rule["alert"]: rule for rule in yaml.safe_load(RULES_FILE.read_text())["groups"][0]["rules"]}

API, JOB_WORKER = 'up{job="api"}', 'up{job="job-worker"}'
WORKERS, ADMITTED = 'tonle_workers{job="api",model="netra"}', 'tonle_admitted_ratio{job="api"}'
UNTRANSLATED = 'tonle_warnings_total{kind="untranslated"}'


def requests(status, route="/v1/translate"):
    return f'tonle_requests_total{{route="{route}",status="{status}"}}'


def jobs(state):
    return f'tonle_jobs{{state="{state}"}}'


def age(lane):
    return f'tonle_queue_age_seconds{{model="netra",lane="{lane}"}}'


# In promtool's notation, with a sample a minute: 1x40 is steady, and 0+5x40 grows by five.
HEALTHY = {
    API: "1x40",
    JOB_WORKER: "1x40",
    WORKERS: "2x40",
    ADMITTED: "0.1x40",
    requests(200): "0+100x40",
    requests(503): "0+1x40",
    age("interactive"): "0.1x40",
    jobs("queued"): "3x40",
    jobs("running"): "2x40",
    jobs("damaged"): "0x40",
    "tonle_sentences_total": "0+1000x40",
    UNTRANSLATED: "0+10x40",
}
# What differs from HEALTHY, the one alert that then fires, and its own labels.
CASES = {
    "all is well": ({}, None, {}),
    "the API does not answer": ({API: "0x40", WORKERS: None}, "TonleApiDown", {}),
    "the API is gone from DNS": ({API: None, WORKERS: None}, "TonleApiDown", {}),
    "the last worker is gone": ({WORKERS: "0x40"}, "TonleNoWorker", {"model": "netra"}),
    "no worker ever came": ({WORKERS: None}, "TonleNoWorker", {}),
    "a worker is restarting": ({WORKERS: "1x38 0 0"}, None, {}),
    "the job worker is gone": ({JOB_WORKER: None}, "TonleNoJobWorker", {}),
    "requests fail": ({requests(503): "0+10x40"}, "TonleServerErrors", {}),
    "only probes fail": ({requests(503, "/health/ready"): "0+50x40"}, None, {}),
    "admission is full": ({requests(429): "0+20x40", ADMITTED: "0.9x40"}, "TonleOverloaded", {}),
    "a key is at its limit": ({requests(429): "0+20x40"}, None, {}),
    "requests wait": ({age("interactive"): "3x40"}, "TonleRequestsWait", {"model": "netra"}),
    "only documents wait": ({age("bulk"): "60x40"}, None, {}),
    "no job runs": ({jobs("running"): "0x40"}, "TonleJobsStalled", {}),
    "there are no jobs": ({jobs("running"): "0x40", jobs("queued"): "0x40"}, None, {}),
    "a job is damaged": ({jobs("damaged"): "1x40"}, "TonleJobsDamaged", {}),
    "text is untranslated": ({UNTRANSLATED: "0+100x40"}, "TonleTextUntranslated", {}),
}


def promtool(*arguments):
    done = subprocess.run([tool("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_configuration_is_valid():
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")


def test_every_alert_has_a_case():
    assert {alert for _, alert, _ in CASES.values()} == {None, *RULES}


@pytest.mark.parametrize("case", CASES)
def test_the_right_alert_fires_and_no_other(case, tmp_path):
    changes, firing, labels = CASES[case]
    series = [{"series": name, "values": values} for name, values in (HEALTHY | changes).items() if values]
    checks = []
    for name, rule in RULES.items():
        alert = {"exp_labels": rule["labels"] | labels, "exp_annotations": rule["annotations"]}
        checks.append({"eval_time": "40m", "alertname": name, "exp_alerts": [alert] if name == firing else []})
    tests = [{"interval": "1m", "input_series": series, "alert_rule_test": checks}]
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(RULES_FILE)], "tests": tests}))
    promtool("test", "rules", tmp_path / "test.yml")
