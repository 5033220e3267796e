import type { Access } from '../control/access.ts';
import { placeOfInstallation } from '../inspect/status/installations.ts';
import type { Health } from '../model/health.ts';
import { t } from '../model/language.ts';
import type { Installation } from '../storage/installation.ts';
import { healthLine, healthLines } from './health.ts';
import { clip, lastColumns } from './layout.ts';
import { faint, joined, type Line, line, span, strong, textWidth, widthOf } from './line.ts';

const GAP = '   ';
const LEAST_PLACE_WIDTH = 16;
/** Pairs of how much is left out of the title, and of the health line. What is wrong outlasts all but the place. */
const CUTS = [
  [0, 0],
  [1, 0],
  [2, 0],
  [2, 1],
  [2, 2],
  [3, 2],
  [3, 3],
] as const;

function titleOf({ detection, profile, options }: Installation, place: string, cut: number): Line {
  const version = options.rules ? profile.name : (detection.release ?? profile.name);
  const release = options.rules ? t`as OpenClaw ${version}` : cut < 2 ? `OpenClaw ${version}` : version;
  const runsOn = profile.name === 'native' ? t`built-in engine` : release;
  const whatIf = options.overlays?.length ? span('--set', 'warn') : undefined;
  const facts = joined([place, cut < 3 && runsOn, whatIf]);
  return cut < 1 ? line(strong('clawscope'), '  ', facts) : facts;
}

export function accessBadge({ via }: Access): Line {
  if (via === 'none') return line(span(t`read-only ○`, 'warn'));
  return line(faint(via === 'gateway' ? t`writes via gateway` : t`writes to files`), span(' ●', 'good'));
}

/** Which installation this is, and how it is doing, in one line of at most `width`. */
export function installationLine(installation: Installation, health: Health, now: number, width: number): Line {
  const place = placeOfInstallation(installation);
  const shortest = lastColumns(place, LEAST_PLACE_WIDTH);
  const ways = healthLines(health, now).map((way) => (way.length > 0 ? line(GAP, way) : way));
  for (const [titleCut, healthCut] of CUTS) {
    const way = ways[healthCut] ?? [];
    const spare = width - widthOf(titleOf(installation, shortest, titleCut)) - widthOf(way);
    if (spare >= 0) return line(titleOf(installation, lastColumns(place, textWidth(shortest) + spare), titleCut), way);
  }
  const title = line(titleOf(installation, shortest, 3), GAP);
  return clip(line(title, healthLine(health, now, Math.max(0, width - widthOf(title)))), width);
}
