import type { Access } from '../control/access.ts';
import { placeOfInstallation } from '../inspect/status/installations.ts';
import type { Health } from '../model/health.ts';
import type { Installation } from '../storage/installation.ts';
import { healthLine, healthLines } from './health.ts';
import { clip } from './layout.ts';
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

/** The end of a path says more than its start. */
const shortened = (path: string, width: number): string =>
  textWidth(path) <= width ? path : `…${[...path].slice(-Math.max(1, width - 1)).join('')}`;

function titleOf({ storage, profile, options }: Installation, place: string, cut: number): Line {
  const whatIf = options.overlays?.length ? span('--set', 'warn') : undefined;
  const facts = joined([place, cut < 2 && storage, cut < 3 && `rules ${profile.name}`, whatIf]);
  return cut < 1 ? line(strong('clawscope'), '  ', facts) : facts;
}

export const accessBadge = (access: Access): Line =>
  line(faint('writes: '), access.via === 'none' ? span('none ○', 'warn') : span(`${access.via} ●`, 'good'));

/** Which installation this is, and how it is doing, in one line of at most `width`. */
export function installationLine(installation: Installation, health: Health, now: number, width: number): Line {
  const place = placeOfInstallation(installation);
  const shortest = shortened(place, LEAST_PLACE_WIDTH);
  const ways = healthLines(health, now).map((way) => (way.length > 0 ? line(GAP, way) : way));
  for (const [titleCut, healthCut] of CUTS) {
    const way = ways[healthCut] ?? [];
    const spare = width - widthOf(titleOf(installation, shortest, titleCut)) - widthOf(way);
    if (spare >= 0) return line(titleOf(installation, shortened(place, textWidth(shortest) + spare), titleCut), way);
  }
  const title = line(titleOf(installation, shortest, 3), GAP);
  return clip(line(title, healthLine(health, now, Math.max(0, width - widthOf(title)))), width);
}
