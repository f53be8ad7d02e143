"""The cloud_jobs example, against a server on loopback that parses with Google's message types."""

import json
import os
import re
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from google.cloud.aiplatform_v1.types import BatchPredictionJob, CustomJob, JobState
from support import CLOUD_JOBS, eventually, run, start, stored

TOKEN = "ya29.secret-token"
MESSAGES = {"customJobs": CustomJob, "batchPredictionJobs": BatchPredictionJob}
TRAIN = ["train", "--master_image_uri", "trainer:1", "--job_dir", "gs://b/dir"]


class Service(BaseHTTPRequestHandler):
    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        state = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        assert self.headers["Authorization"] == f"Bearer {TOKEN}"
        if self.path.endswith(":cancel"):
            state.cancelled.append(self.path)
            return self.answer(200, "{}")
        status, creates = state.posts.pop(0) if state.posts else (200, True)
        job = MESSAGES[self.path.rpartition("/")[2]].from_json(body)
        if creates:
            job.name = f"{self.path.removeprefix('/v1/')}/{len(state.jobs)}"
            job.state = JobState.JOB_STATE_PENDING
            state.jobs.append(job)
        return self.answer(status, self.spell(job) if status == 200 else f"busy {TOKEN}")

    def do_GET(self):
        state = self.server
        path, _, query = self.path.partition("?")
        if state.gets:
            return self.answer(state.gets.pop(0), "busy")
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            state.renew()
            return self.answer(401, "expired")
        if query:
            given = urllib.parse.parse_qs(query)
            if given.get("pageToken") != ["a+b/="]:  # The first page is empty.
                return self.answer(200, json.dumps({"nextPageToken": "a+b/="}))
            wanted = given["filter"][0]
            key, value = re.fullmatch(r'labels\.(.+)="(.+)"', wanted).groups()
            found = [json.loads(self.spell(job)) for job in state.jobs if job.labels[key] == value]
            return self.answer(200, json.dumps({path.rpartition("/")[2]: found} if found else {}))
        job = state.jobs[int(path.rpartition("/")[2])]
        job.state = state.outcome
        if state.outcome == JobState.JOB_STATE_FAILED:
            job.error = {"message": "out of memory"}
        if isinstance(job, BatchPredictionJob):
            job.output_info.gcs_output_directory = "gs://b/out/1"
            job.partial_failures = state.partial_failures
            job.completion_stats.failed_count = len(state.partial_failures)
        return self.answer(200, self.spell(job))

    @staticmethod
    def spell(job):
        return type(job).to_json(job, use_integers_for_enums=False)

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN)
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.jobs, server.posts, server.gets, server.cancelled = [], [], [], []
        server.outcome, server.partial_failures = JobState.JOB_STATE_SUCCEEDED, []
        server.connection = {"endpoint": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def command(service, *flags):
    common = ["--project_id", "p", "--region", "r", "--wait_interval", "0"]
    return [
        CLOUD_JOBS,
        "run",
        "--store",
        "s",
        *flags,
        *common,
        "--connection",
        json.dumps(service.connection),
    ]


def test_train_submits_a_labelled_job_and_returns_its_name_and_folder(service):
    flags = [
        "--python_module",
        "task",
        "--package_uris",
        '["gs://b/p.tgz"]',
        "--args",
        '["--x"]',
        "--worker_count",
        "2",
        "--training_input",
        '{"serviceAccount": "a"}',
        "--labels",
        '{"team": "ml"}',
    ]
    run(*command(service, *TRAIN, *flags), env={"VERTEX_AI_PIPELINES_RUN_LABELS": '{"run": "7"}'})
    (job,) = service.jobs
    assert (job.labels["team"], job.labels["run"], job.job_spec.service_account) == ("ml", "7", "a")
    assert [pool.replica_count for pool in job.job_spec.worker_pool_specs] == [1, 2]
    assert job.job_spec.worker_pool_specs[0].python_package_spec.args == [
        "--x",
        "--job-dir",
        "gs://b/dir",
    ]
    assert job.job_spec.scheduling.timeout.days == 7
    assert (stored("job_id"), stored("job_dir")) == (
        "projects/p/locations/r/customJobs/0",
        "gs://b/dir",
    )


def test_batch_predict_returns_where_the_predictions_are(service):
    run(
        *command(
            service,
            "batch_predict",
            "--model_path",
            "projects/p/locations/r/models/1",
            "--input_paths",
            '["gs://b/in"]',
            "--input_data_format",
            "csv",
            "--output_path",
            "gs://b/out",
        )
    )
    assert service.jobs[0].input_config.gcs_source.uris == ["gs://b/in"]
    assert stored("output_dir") == "gs://b/out/1"


def test_labels_as_a_dict_and_as_json_text_reach_the_same_request(service):
    def request(labels):
        values = {
            "project_id": "p",
            "region": "r",
            "master_image_uri": "i",
            "labels": labels,
            "print_only": True,
            "connection": service.connection,
        }
        executor = {"inputs": {"parameterValues": values}, "outputs": {"outputFile": "out.json"}}
        return run(CLOUD_JOBS, "task", "kfp", "train", json.dumps(executor)).stdout

    assert request({"v": "1_10"}) == request('{"v": "1_10"}')
    assert CustomJob.from_json(request({"v": "1_10"})).labels["v"] == "1_10"
    assert service.jobs == []


def test_a_bad_label_stops_it_before_any_request(service):
    error = run(*command(service, *TRAIN, "--labels", '{"env": "Dev"}'), code=2).stderr
    assert 'label "env": the value has "D"' in error
    assert service.jobs == []


def test_it_backs_off_and_never_submits_twice(service):
    service.gets = [503]
    service.posts = [(429, False), (500, True)]
    run(*command(service, *TRAIN))
    assert (len(service.jobs), service.posts, service.gets) == (1, [], [])


def test_only_a_retry_of_the_same_run_reuses_a_job(service):
    def jobs_after(*flags, **options):
        run(*command(service, *TRAIN, *flags), **options)
        return len(service.jobs)

    assert [jobs_after(), jobs_after()] == [1, 2]
    service.posts = [(403, True)]
    assert [jobs_after(code=1), jobs_after("--resume")] == [3, 3]
    pods = ["train-a7x-impl-11", "train-a7x-impl-22", "train-k2p-impl-11"]
    assert [jobs_after(env={"KFP_POD_NAME": pod}) for pod in pods] == [4, 4, 5]
    assert [jobs_after("--job_id=mine"), jobs_after("--job_id=mine")] == [6, 6]


def test_a_failed_job_fails_the_step_and_a_retry_replaces_it(service):
    service.outcome = JobState.JOB_STATE_FAILED
    assert "ended as FAILED: out of memory" in run(*command(service, *TRAIN), code=1).stderr
    service.outcome = JobState.JOB_STATE_SUCCEEDED
    run(*command(service, *TRAIN))
    assert stored("job_id").endswith("/1")


def test_sigterm_cancels_the_job_even_while_polls_fail(service):
    service.outcome = JobState.JOB_STATE_RUNNING
    with start(*command(service, *TRAIN)) as child:
        eventually(lambda: service.jobs)
        service.gets = [503] * 20
        eventually(lambda: len(service.gets) < 20)
        child.terminate()
        assert child.wait() == 1
    assert service.cancelled == ["/v1/projects/p/locations/r/customJobs/0:cancel"]


def test_the_token_reaches_no_log_and_cannot_add_a_header(service):
    Path("token").write_text(TOKEN + "\n")
    service.posts = [(403, False)]
    words = command(service, *TRAIN, "--token=file:token")
    done = run(*words, code=1, env={"GOOGLE_OAUTH_ACCESS_TOKEN": "other"})
    assert "answered 403: busy ***" in done.stderr
    done = run(
        *command(service, *TRAIN), code=2, env={"GOOGLE_OAUTH_ACCESS_TOKEN": "a\r\nX-Extra: 1"}
    )
    assert "X-Extra" not in done.stderr
    assert service.jobs == []


def test_a_token_that_expires_is_read_again_and_any_exit_says_that_the_job_runs(service):
    Path("token").write_text(TOKEN)

    def give(token):
        Path("draft").write_text(token)
        os.replace("draft", "token")

    service.renew = lambda: give(TOKEN)
    service.outcome = JobState.JOB_STATE_RUNNING
    with start(*command(service, *TRAIN, "--token=file:token")) as child:
        eventually(lambda: service.jobs)
        give("expired")
        eventually(lambda: Path("token").read_text() == TOKEN)
        service.gets = [403]
        errors = child.communicate()[1]
    assert child.returncode == 1
    assert "answered 403: busy. The job projects/p/locations/r/customJobs/0 still runs" in errors


PREDICT = ["batch_predict", "--model_path=gs://b/m", '--input_paths=["gs://b/in"]']
PREDICT += ["--input_data_format=csv", "--output_path=gs://b/out"]


def test_a_model_in_storage_needs_an_image(service):
    assert "needs a serving_image_uri" in run(*command(service, *PREDICT), code=2).stderr
    run(*command(service, *PREDICT, "--serving_image_uri=serve:1"))
    assert service.jobs[0].unmanaged_container_model.container_spec.image_uri == "serve:1"


@pytest.mark.parametrize("state", ["SUCCEEDED", "PARTIALLY_SUCCEEDED"])
def test_failed_predictions_fail_the_step_once_unless_they_are_allowed(service, state):
    service.outcome = JobState[f"JOB_STATE_{state}"]
    service.partial_failures = [{"message": "b.csv is unreadable"}] * 2
    words = command(service, *PREDICT, "--serving_image_uri=serve:1")
    pod = {"KFP_POD_NAME": "predict-a7x-1"}
    for flags in ([], ["--allowed_failures=1"]):
        said = run(*words, *flags, env=pod, code=3).stderr
        assert "2 of its instances" in said and "b.csv is unreadable" in said
    run(*words, "--allowed_failures=2", env=pod)
    assert (len(service.jobs), stored("output_dir")) == (1, "gs://b/out/1")


@pytest.mark.parametrize(
    ("versions", "name"), [(("2.11", "3.7"), "2-11"), (("2.12", "3.10"), "2-12.py310")]
)
def test_a_prebuilt_image_has_googles_name(service, versions, name):
    flags = [
        "--image_repository=r",
        "--runtime_version",
        versions[0],
        "--python_version",
        versions[1],
    ]
    assert (
        f'"r/tf-cpu.{name}:latest"'
        in run(*command(service, "train", "--print_only", *flags)).stdout
    )
