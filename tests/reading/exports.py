"""Small made-up exports in each tool's shape."""

import json

from tests.reading.helpers import table_file


def mturk(answer_columns, *answers):
    header = ["HITId", "WorkerId", "AssignmentStatus", "SubmitTime", "Input.clip", *answer_columns]
    statuses = ["Approved", "Submitted", "Rejected"]
    rows = [
        ["H1", f"W{at}", status, "Tue Jun 03 10:00:00 PDT 2025", "c1", *cells]
        for at, (status, cells) in enumerate(zip(statuses, [*answers, answers[0]], strict=True))
    ]
    return table_file(header, rows).replace(b"\n", b",Approve,Reject\n", 1)


MTURK_FORM = mturk(
    ["Answer.taskAnswers"],
    [json.dumps([{"bird": {"label": "owl"}, "loud": {"yes": True, "no": False}}])],
    [json.dumps([{"bird": {"label": "wren"}, "loud": {"yes": False, "no": False}}])],
)

TOLOKA = table_file(
    ["INPUT:clip", "OUTPUT:bird", "GOLDEN:bird", "ASSIGNMENT:worker_id", "ASSIGNMENT:status"],
    [
        ["two\nlines", "owl", "wren", "u1", "APPROVED"],
        [""] * 5,
        ["c2", "wren", "", "u1", "SUBMITTED"],
        ["c2", "owl", "", "u2", "REJECTED"],
        ["c2", "", "", "u3", "SKIPPED"],
    ],
    "tsv",
)


def _classification(user, workflow, day, **values):
    tasks = json.dumps([{"task": task, "value": value} for task, value in values.items()])
    subject = json.dumps({"55": {"retired": None, "file": "c1.wav"}})
    return [user, "5e1f", workflow, f"Flow {workflow}", f"2025-06-0{day} 10:00:00 UTC", tasks, subject, 55]


ZOONIVERSE = table_file(
    [
        "user_name",
        "user_ip",
        "workflow_id",
        "workflow_name",
        "created_at",
        "annotations",
        "subject_data",
        "subject_ids",
    ],
    [
        _classification("ann", 8, 2, T0=["wren"]),
        _classification("ann", 8, 1, T0=["owl", "wren"]),
        _classification("bob", 8, 1, T9=[{"task": "T0", "value": []}]),
        _classification("cy", 8, 1, T0=None),
        _classification("bob", 9, 1, T0="Yes", T1=[{"x": 1, "y": 2}]),
    ],
)

APPEN = table_file(
    ["_unit_id", "_created_at", "_tainted", "_worker_id", "_city", "birds", "clip", "birds_gold"],
    [
        [1, "6/1/2025 10:00:00", "false", 41, "Oslo", "rook", "c1", ""],
        [1, "1/6/2025 10:00:00", "false", 41, "Oslo", "wren\nowl, barn", "c1", ""],
        [1, "6/1/2025 10:00:00", "FALSE", 42, "Lima", '["wren"]', "c1", ""],
        [1, "6/1/2025 10:00:00", "true", 43, "Pune", "rook", "c1", ""],
    ],
)


def _annotation(user, choices, cancelled=False):
    result = [{"from_name": "birds", "type": "choices", "value": {"choices": choices}}] if choices else []
    return {"completed_by": user, "result": result, "was_cancelled": cancelled, "ground_truth": True}


LABEL_STUDIO = json.dumps(
    [
        {
            "id": 1,
            "data": {"clip": "c1"},
            "annotations": [
                _annotation(3, ["wren", "owl, barn"]),
                _annotation({"id": 4}, []),
                _annotation(5, ["rook"], cancelled=True),
                _annotation(6, ["owl, barn"]),
            ],
        },
        {"id": 2, "data": {"clip": "c2"}, "annotations": []},
    ]
)

FLAT_HEADER = ["id", "annotation_id", "annotator", "created_at", "clip", "birds"]
FLAT_ROWS = [
    [1, 14, 6, "2025-06-01 10:00", "c1", "rook"],
    [1, 13, 6, "2025-06-01 10:00", "c1", "owl, barn"],
    [1, 12, 4, "2025-06-01 09:00", "c1", None],
    [1, 11, 3, "2025-06-01 08:00", "c1", {"choices": ["wren", "owl, barn"]}],
    [2, None, None, None, "c2", None],
]
LABEL_STUDIO_CSV = table_file(FLAT_HEADER, FLAT_ROWS)
LABEL_STUDIO_MIN = json.dumps(
    [{k: v for k, v in zip(FLAT_HEADER, row, strict=True) if v is not None} for row in FLAT_ROWS]
)

WIDE = "clip,Ann,Bob,final,notes\n01,owl,owl,owl,\n02,,wren,wren,windy\n"
