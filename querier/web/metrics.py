"""The search server's figures for Prometheus."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from prometheus_client import Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from querier.web.service import Service
from tse_common.index.refusal import refused_build

_CPU = "process_cpu_seconds"
_MEMORY = ("process_virtual_memory_bytes", "process_resident_memory_bytes")


class ServerCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._cpu_seconds = 0.0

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
        yield from self._processes()

    def _processes(self) -> list[Metric]:
        """The usual metrics of a process, with the workers' memory and processor time added."""
        metrics = {metric.name: metric for metric in ProcessCollector(registry=None).collect()}
        times = os.times()
        added: defaultdict[str, float] = defaultdict(float)
        added[_CPU] = times.children_user + times.children_system  # Of workers that have ended.
        for pid in self._service.workers.pids():
            for metric in ProcessCollector(pid=partial(str, pid), registry=None).collect():
                added[metric.name] += metric.samples[0].value
        for name in metrics.keys() & {_CPU, *_MEMORY}:
            [sample] = metrics[name].samples
            value = sample.value + added[name]
            if name == _CPU:  # A worker may end between the two readings, and a counter must never fall.
                value = self._cpu_seconds = max(value, self._cpu_seconds)
            metrics[name].samples = [sample._replace(value=value)]
        return list(metrics.values())
