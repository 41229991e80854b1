"""Writing a system as a bundle."""

import logging
from pathlib import Path

from harness.api.errors import UsageError
from harness.bundles.blueprint import Exportable
from harness.bundles.loading import open_part
from harness.bundles.manifest import FORMAT_VERSION, MANIFEST, BundleManifest
from harness.engine.context import Context, Environment, Usage
from harness.engine.job import library_versions
from harness.engine.registry import Registry
from harness.engine.selection import Settings, one_system, task_for
from harness.kinds.similarity.calibration import Tuning, best_calibration, shipped_calibration
from harness.storage.atomic import check_unused, new_folder
from harness.storage.checksummed import write_checked

log = logging.getLogger(__name__)


def export(
    system: str | Path,
    *,
    out: str | Path,
    precision: str = "fp32",
    calibrate: str | Path | None = None,
    task: str | None = None,
    data: str | Path | None = None,
    settings: Settings | None = None,
    device: str = "auto",
) -> Path:
    """Write a system or a trained folder as a bundle. The folder `out` appears whole, or not at all.

    A similarity system's threshold is fitted on the labelled pairs in the file `calibrate`, or on the dev
    topics of `task`. With neither, it is the one that the system ships, or else is fitted on `ukp`.
    """
    check_unused(folder := Path(out).expanduser().resolve(), out)
    if calibrate and task:
        raise UsageError("The threshold is fitted on --calibrate or on --task. Give one of them.")
    registry, usage = Registry(), Usage()
    environment = Environment.create(registry, data, device, precision)
    choice = one_system(registry, system, settings)
    built = choice.system.build(Context(environment, usage, seed=0))
    if not isinstance(built, Exportable):
        raise UsageError(
            f"{system} cannot be exported. The systems that can are those on a transformer: the embedding "
            "systems, aspect, a trained bert_cross, tagger, bart, plba, plba_fast and plba_joint."
        )
    calibration, tuning = shipped_calibration(choice.system), None
    if choice.system.kind != "similarity":
        if calibrate or task:
            raise UsageError(f"{choice.name} scores no pairs, so it has no threshold to fit.")
    elif calibrate:
        tuning = Tuning.from_file(Path(calibrate))
    elif task or calibration is None:
        source = task_for(registry, "similarity", task, environment.data).task
        calibration, tuning = None, Tuning.from_task(source)

    blueprint = built.blueprint()
    exposures = blueprint.exposures()
    log.info("Exporting %s to ONNX in %s", choice.name, precision)
    with new_folder(folder) as partial:
        part = blueprint.write(registry.get("exporter", "onnx").create(), environment.target, partial)
        if tuning is not None:
            scorer = open_part(partial, part, environment.target.device)
            # A shipped alpha stands, and only the threshold is fitted again.
            scorer.calibration = calibration
            if calibration and calibration.alpha:
                exposures.append(calibration.tuned_on)
            calibration = best_calibration(scorer, tuning)
            # Windows cannot move a file that is open.
            del scorer
        manifest = BundleManifest(
            format_version=FORMAT_VERSION,
            system=choice.name,
            kind=choice.system.kind,
            precision=precision,
            settings=choice.system.model_dump(mode="json"),
            components=[each.model_dump() for each in usage.components],
            versions=library_versions(),
            trained_on=exposures,
            calibration=calibration,
            part=part,
        )
        write_checked(partial / MANIFEST, manifest)
    return folder
