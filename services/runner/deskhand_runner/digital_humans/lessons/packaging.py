"""A lesson as the next version of a package. No I/O."""

import yaml

from deskhand_dhp.editing import with_policy, with_version
from deskhand_dhp.files import text_of
from deskhand_dhp.findings import PackageError
from deskhand_dhp.package import Package, read_package
from deskhand_dhp.policy import Policy
from deskhand_dhp.rules import packaged_path
from deskhand_dhp.versions import next_after
from deskhand_dhp.yaml12 import parsable
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Invalid

ROUTINE = "routine.js"


def with_lesson(package: Package, routine: str, keys: Policy) -> Package:
    """`keys` go into its `deskhand` block, and name the routine's file."""
    expected, files = package.spec.deskhand.under(keys), dict(package.files)
    files[packaged_path(keys.routine or ROUTINE)] = routine.encode()
    try:
        text = with_version(text_of(parsable(files[package.spec_file])), next_after(package.spec.version))
        given = keys.model_dump(mode="json", exclude_defaults=True)
        files[package.spec_file] = with_policy(text, given, expected).encode()
        edited = read_package(files)
    except (PackageError, yaml.YAMLError) as error:
        raise Invalid(Say.SPEC_CANNOT_BE_EDITED(why=str(error)[:300])) from None
    if edited.spec.deskhand != expected:
        raise Invalid(Say.SPEC_CANNOT_BE_EDITED(why="its `deskhand` block uses YAML aliases"))
    return edited
