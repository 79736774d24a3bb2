"""Reading a chart, which is drawn on a canvas."""

CHART = "globalThis.Chart?.getChart(document.querySelector(`${selector} canvas`))"


def expect_series(page, selector, count):
    page.wait_for_function(
        f"([selector, count]) => {CHART}?.getVisibleDatasetCount() === count", arg=[selector, count]
    )


def drawn(page, selector):
    """The range of x, the labels along each axis, and the series."""
    chart = page.evaluate_handle(f"selector => {CHART}", selector)
    return chart.evaluate("""({scales, data}) => ({
        range: [scales.x.min, scales.x.max],
        ticks: Object.fromEntries(
            Object.values(scales).map(({id, ticks}) => [id, ticks.map(tick => tick.label)])),
        series: data.datasets.map(({label, data}) =>
            ({label, x: data.map(point => point.x), y: data.map(point => point.y)})),
    })""")


def plot_area(page, selector):
    """Once the chart has the size of its box, which it follows a frame or two behind."""
    lag = f"{CHART}?.height - document.querySelector(selector).clientHeight"
    page.wait_for_function(f"selector => Math.abs({lag}) <= 1", arg=selector)
    return page.evaluate(f"selector => {CHART}.chartArea", selector)


def point_at(page, selector, across=0.5, down=0.5):
    """Move the pointer to a place in the plot, given as fractions of its sides."""
    area = plot_area(page, selector)
    place = {"x": area["left"] + across * area["width"], "y": area["top"] + down * area["height"]}
    page.locator(f"{selector} canvas").hover(position=place)
