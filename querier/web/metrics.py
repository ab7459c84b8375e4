"""The search server's figures for Prometheus."""

from collections.abc import Iterator
from functools import partial

from prometheus_client import Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from querier.web.service import Service
from tse_common.index.refusal import refused_build

_SUMMED = ("process_virtual_memory_bytes", "process_resident_memory_bytes", "process_cpu_seconds")


class ServerCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service = self._service
        workers = service.workers
        yield from service.durations.collect()
        yield from service.opens.collect()
        yield GaugeMetricFamily(
            "tse_documents", "Pages and tracks in the index.", service.owner_overview.size
        )
        yield GaugeMetricFamily("tse_dead_links", "URLs marked as gone.", len(service.dead_links.urls))
        is_refused = refused_build(service.local_path) is not None
        yield GaugeMetricFamily("tse_build_refused", "1 if the latest build did not go live.", is_refused)
        yield GaugeMetricFamily("tse_search_workers", "Processes that search.", len(workers.pids()))
        yield CounterMetricFamily("tse_search_worker_restarts", "Workers replaced.", workers.restarts)
        yield GaugeMetricFamily("tse_waiting_requests", "Requests waiting for a worker.", workers.waiting)
        yield CounterMetricFamily("tse_abandoned_requests", "Requests whose client left.", workers.abandoned)
        yield from _processes(workers.pids())


def _processes(worker_pids: list[int]) -> list[Metric]:
    """The usual metrics of a process, with the workers' memory and processor time added to the server's."""
    metrics = {metric.name: metric for metric in ProcessCollector(registry=None).collect()}
    for pid in worker_pids:
        for metric in ProcessCollector(pid=partial(str, pid), registry=None).collect():
            if metric.name in _SUMMED:
                samples = metrics[metric.name].samples
                samples[0] = samples[0]._replace(value=samples[0].value + metric.samples[0].value)
    return list(metrics.values())
