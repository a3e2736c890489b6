"""The Train tab."""

import streamlit as st

from kg.language import phrase, t
from risk.models import EMBEDDING_MODELS, MODELS
from risk.tasks import BUILT_IN, DEFAULT
from ui.explorer import address, blocks, jobs, workspace

_ABOUT = {
    "auto": phrase("a blend of several, and the slowest"),
    "gbdt": phrase("boosted trees"),
    "forest": phrase("a forest of trees"),
    "logistic": phrase("linear, and quick"),
    "agency": phrase("the agency's grade alone"),
    "corptree": phrase("a tree of each firm's indicators"),
    "iowa": phrase("three classifiers, averaged"),
    **dict.fromkeys(["rgcn-bkg", "crgnn"], phrase("a network over the ties")),
    **dict.fromkeys(EMBEDDING_MODELS, phrase("finds similar firms")),
}


def model_choices(*names: str) -> dict[str, str]:
    return {name: f"{name} · {t(_ABOUT[name])}" if name in _ABOUT else name for name in names}


def show() -> None:
    day = workspace.named_day(address.as_of())
    models = model_choices(*MODELS, *EMBEDDING_MODELS)
    tasks = {name: t(name).replace("-", " ").capitalize() for name in [DEFAULT, *BUILT_IN]}
    tasks |= {row["id"]: row["id"] for row in workspace.read("labels")}
    usual_model, usual_task = _usual()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        default = usual_model if usual_model in models else None
        model = address.choice(st.selectbox, t("Model"), "model", models, default=default, width=340)
        embeds, default = model in EMBEDDING_MODELS, usual_task if usual_task in tasks else None
        task = address.choice(
            st.selectbox, t("Task"), "task", tasks, default=default, width=240, disabled=embeds
        )

        def start() -> None:
            st.session_state["trained"] = model, task
            jobs.start("kg-train", model, *[f"--task={task}"] * (not embeds), *[f"--as-of={day}"] * bool(day))

        st.button(t("Start training"), type="primary", on_click=start, disabled=jobs.running())
    blocks.small(
        t(
            "The model learns from what was known by {day}, and is tested on cases that it did not learn "
            "from. It then becomes the current run. Earlier runs stay on the Models page.",
            day=address.as_of(),
        )
    )
    st.button(t("See the runs"), on_click=address.go, args=("models",))


def _usual() -> tuple[str, str]:
    """The model and the task that she last trained here, or else those behind the day's PDs."""
    seen = workspace.seen_on(address.as_of())
    in_use = ((run.model, run.task) for run in workspace.issuer_runs() if run.as_of <= seen)
    return st.session_state.get("trained") or next(in_use, ("auto", DEFAULT))
