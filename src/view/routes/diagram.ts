import type { Config } from '../../config/config.ts';
import type { RoutedSender } from '../../inspect/routes/placement.ts';
import { addressOf } from '../../inspect/routes/senders.ts';
import { groupedBy } from '../../model/collections.ts';
import { t } from '../../model/language.ts';
import { grouped, shortKey, shortPlace } from '../format.ts';
import { clip, fit, lastColumns } from '../layout.ts';
import { faint, joined, type Line, line, span, strong, widthOf } from '../line.ts';
import { personTone } from '../people.ts';

const LINK_SETTING = /^session\.identityLinks\./;
const MEASURED_SENDERS = 200;
const LEAST_OF_AN_ADDRESS = 10;

/** A rule, where it is written, and the session that it leads to. */
export interface Outlet {
  rule: string;
  note?: Line;
  sessionKey: string | null;
}

/** Where there is too little room, the address gives way before the name. */
export function senderLabel(sender: RoutedSender, room = Infinity): Line {
  const name = sender.names.at(-1);
  const named = line(name && span(` ${name}`, personTone(sender.id, sender.sessionKey ?? undefined)));
  const address = addressOf(sender);
  return line(lastColumns(address, Math.max(LEAST_OF_AN_ADDRESS, room - widthOf(named))), named);
}

export const sessionKeyLabel = (sessionKey: string | null): Line =>
  line(sessionKey === null ? span(t`no agent`, 'bad') : strong(shortKey(sessionKey)));

function outletOf({ setting, sessionKey, dmScope: scope }: RoutedSender, config: Config, blamed?: string): Outlet {
  const place = config.locate(blamed?.startsWith(`${setting}.`) ? blamed : setting);
  const where = faint(place ? shortPlace(place) : t`not set: the default`);
  const name = setting.replace(/^session\./, '').replace(/\.(\d+)(?=\.|$)/g, '[$1]');
  if (LINK_SETTING.test(setting)) return { rule: name, note: joined([where, faint(`dmScope ${scope}`)]), sessionKey };
  const value = setting === 'session.dmScope' ? scope : config.written(setting);
  return { rule: typeof value === 'string' ? `${name} ${value}` : name, note: line(where), sessionKey };
}

/** What stands to the right of the joint: on one row if that fits and the fan has no other, else on two or three. */
function outletRows({ rule: name, note, sessionKey }: Outlet, inlets: number, room: number): Line[] {
  const rule = line(faint('─ '), span(name, 'accent'), ' ');
  const arrow = line(faint('─► '), sessionKeyLabel(sessionKey));
  const whole = line(rule, arrow, note && '  ', note);
  if ((inlets === 1 || !note) && widthOf(whole) <= room) return [whole];
  const noted = note ? [line('  ', note)] : [];
  if (widthOf(rule) + widthOf(arrow) <= room) return [line(rule, arrow), ...noted];
  return widthOf(line(rule, note)) <= room
    ? [line(rule, note), line(faint('  └'), arrow)]
    : [rule, ...noted, line(faint('  └'), arrow)];
}

const labelWidth = (senders: readonly RoutedSender[]): number =>
  senders.slice(0, MEASURED_SENDERS).reduce((most, sender) => Math.max(most, widthOf(senderLabel(sender))), 0);

type Fan = (width: number, mostRows: number) => Line[];

/** Senders on the left, joined into one arrow. A dotted wire is an inferred sender's. */
export function fanOf(senders: readonly RoutedSender[], outlet: () => Outlet, widest = labelWidth(senders)): Fan {
  return (width, mostRows) => {
    const shown = senders.length > mostRows ? senders.slice(0, mostRows - 1) : senders;
    const column = Math.min(Math.floor(width * 0.45), widest);
    const inlets = shown.map((sender) => ({
      label: senderLabel(sender, column),
      wire: sender.inferredFrom ? '┄' : '─',
    }));
    if (shown !== senders) inlets.push({ label: line(t`${grouped(senders.length - shown.length)} more`), wire: '─' });
    const right = outletRows(outlet(), inlets.length, width - column - 4);
    return Array.from({ length: Math.max(inlets.length, right.length) }, (_, row) => {
      const inlet = inlets[row];
      if (!inlet) return clip(line(fit([], column + 4), right[row]), width);
      const label = clip(inlet.label, column);
      const isLast = row === inlets.length - 1;
      const joint = row === 0 ? (isLast ? '─' : '┬') : isLast ? '┘' : '┤';
      return clip(line(label, faint(` ${inlet.wire.repeat(column - widthOf(label) + 2)}${joint}`), right[row]), width);
    });
  };
}

/** One fan for each rule and session, the most crowded first. Of a link's lines, the `blamed` one is named. */
export function diagramOf(senders: readonly RoutedSender[], config: Config, blamed?: string): Fan[] {
  const widest = labelWidth(senders);
  return [...groupedBy(senders, ({ setting, sessionKey }) => `${setting} ${sessionKey}`).values()]
    .sort((a, b) => b.length - a.length)
    .map((fan) => fanOf(fan, () => outletOf(fan[0] as RoutedSender, config, blamed), widest));
}
