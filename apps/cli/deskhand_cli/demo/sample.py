"""The sample package, adapted to the practice office as the tutorial's reader would adapt it."""

from pathlib import Path

from deskhand_dhp.files import Files, read_path

PLACEHOLDER = b"https://your-oa.example.com"

KEYWORDS = {"approve_keywords": "leave request, office supplies", "reject_keywords": "no receipt"}
CHINESE_KEYWORDS = {"approve_keywords": "请假申请，办公用品", "reject_keywords": "无发票"}
_SAMPLE = "oa-approval-agent"
_PACKAGES = Path(__file__).parents[2]


def adapted_sample(office_url: str) -> Files:
    in_wheel = _PACKAGES / "deskhand_examples" / _SAMPLE
    files = read_path(in_wheel if in_wheel.is_dir() else _PACKAGES.parents[1] / "examples" / _SAMPLE)
    return {name: data.replace(PLACEHOLDER, office_url.encode()) for name, data in files.items()}
