"""Reading `/metrics` as Prometheus does."""

from prometheus_client.parser import text_string_to_metric_families


def samples(response):
    """Values by the sample's name, followed by its labels' values in the order of their names."""
    assert response.status_code == 200
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }
