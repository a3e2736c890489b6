"""What a run shows of its workings: its factors, its map of the firms and its trees of indicators."""

import numpy as np
import pandas as pd
import streamlit as st

from kg import formats
from kg.language import t
from risk import runs
from risk.reports import charts
from risk.reports.cached import CachedViews
from risk.reports.scores import GRADES, pd_grades
from ui.explorer import address, blocks, canvas, drawing, layout, palette, workspace
from ui.explorer.table import open_company
from ui.explorer.words import factor

_MOST_FACTORS, _MOST_POINTS, _MOST_COLOURS, _MOST_CHOICES = 20, 5000, 9, 10_000


def factors(run: runs.Run) -> None:
    weights = workspace.run_table(run, "factors").set_index("factor")["weight"]
    shares = (weights / weights.sum()).head(_MOST_FACTORS)
    blocks.small(t("What the model leans on over all firms. For one firm's reasons, open its page."))
    with st.container(width=860):
        canvas.bars(shares.rename(index=factor), list(map(formats.percent, shares)))


def embedding_map(run: runs.Run) -> None:
    points = _points(run)
    if len(points) < 3:
        blocks.notice(t("There are too few firms to draw a map of."))
        return
    about = CachedViews(workspace.graph()).profiles(run.as_of)
    scored = pd_grades(workspace.scores(run.as_of)["pd"])
    points = points.drop(columns="name", errors="ignore").join(
        about[["name", "industry", "region", "ownership"]], on="id"
    )
    points = points.assign(name=points["name"].fillna(points["id"]), grade=points["id"].map(scored))
    names = {
        "industry": t("Industry"),
        "region": t("Region"),
        "ownership": t("Ownership"),
        "grade": t("Grade"),
        "outcome": t("Outcome"),
    }
    choices = {
        name: label for name, label in names.items() if name in points and points[name].notna().any()
    } or {"grade": t("Grade")}
    with st.container(horizontal=True, vertical_alignment="center"):
        by = address.choice(st.segmented_control, t("Colour by"), "by", choices, label_visibility="collapsed")
        blocks.small(
            t("The model's vectors, flattened: alike firms tend to lie close. Click one to open it.")
        )
    commonest = points[by].value_counts().index[:_MOST_COLOURS].sort_values().tolist()
    colours = palette.GRADES if by == "grade" else st.get_option("theme.chartCategoricalColors")
    domain = list(GRADES) if by == "grade" else commonest
    points["group"] = points[by].astype("str").where(points[by].isin(domain), t("Other"))
    scale = {"domain": [*domain, t("Other")], "range": [*colours[: len(domain)], "#d5dae1"]}
    x, y = (charts.field(name, "quantitative", axis=None, scale={"zero": False}) for name in "xy")
    dots = charts.layer(
        {"type": "circle", "size": 42 if len(points) < 2000 else 22, "opacity": 0.8, "cursor": "pointer"},
        x=x,
        y=y,
        color=charts.field("group", "nominal", scale=scale),
        tooltip=[charts.field("name", "nominal", t("Name")), charts.field("group", "nominal", choices[by])],
    )
    canvas.clickable(points[["id", "name", "x", "y", "group"]], dots, open_company, height=480)


def _points(run: runs.Run) -> pd.DataFrame:
    """The run's own map; else its vectors of firms or entities, on their two main axes."""
    if "map" in run.tables():
        return workspace.run_table(run, "map").head(_MOST_POINTS)
    rows = workspace.run_table(run, "scores")
    rows = rows[rows["label"].isin(["Company", "Entity"])]
    rows = rows.sample(min(len(rows), _MOST_POINTS), random_state=0)
    vectors = rows.drop(columns=["label", "id"]).to_numpy(float)
    flat = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)[0]
    return pd.DataFrame({"id": rows["id"], "x": flat[:, 0], "y": flat[:, 1 % flat.shape[1]]})


def tree(run: runs.Run) -> None:
    trees = workspace.run_table(run, "trees")
    firms = workspace.run_table(run, "scores").set_index("id")["name"].dropna()
    firms = firms[firms.index.isin(trees["id"].unique())].sort_values()[:_MOST_CHOICES]
    with st.container(horizontal=True, vertical_alignment="center"):
        firm = address.choice(
            st.selectbox, t("Company"), "firm", firms.to_dict(), width=380, label_visibility="collapsed"
        )
        blocks.small(
            t("Indicators whose histories move most alike are joined; each link shows their cosine.")
        )
    edges = trees[trees["id"] == firm]
    degree = pd.concat([edges["parent"], edges["child"]]).value_counts()
    nodes = [
        drawing.Node(name, factor(name), "", charts.BLUE if count > 2 else "#9dbbd6")
        for name, count in degree.items()
    ]
    links = [
        drawing.Link(parent, child, f"{weight:.2f}")
        for parent, child, weight in edges[["parent", "child", "weight"]].to_numpy()
    ]
    positions = layout.network(list(degree.index), [(link.start, link.end) for link in links])
    # These labels are short, so the links can be too.
    closer = {name: (0.65 * x, 0.65 * y) for name, (x, y) in positions.items()}
    drawing.draw(nodes, links, closer, cards=False, height=660)
