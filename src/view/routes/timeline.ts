import type { ExposedLine, Exposure } from '../../inspect/routes/exposure.ts';
import type { SessionRoutes } from '../../inspect/routes/session-routes.ts';
import { t } from '../../model/language.ts';
import { sumOf } from '../../model/numbers.ts';
import { redact } from '../../model/secrets.ts';
import { plainId } from '../../rules/identity-links.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import { calendarDay, clockTime } from '../format.ts';
import { clip, fit, rule } from '../layout.ts';
import type { Tone } from '../line.ts';
import { faint, type Line, line, span } from '../line.ts';
import { personTone } from '../people.ts';

const TIME_WIDTH = 6;
/** Narrower lanes become bare rails, with the text after them. */
const LEAST_LANE_WIDTH = 26;
const MOST_RAILS = 8;
const MOST_NAMED = 3;

const CUTS: Partial<Record<ExposedLine['kind'], string>> = {
  compaction: t`compacted: the model keeps a summary`,
  reset: t`reset`,
  gap: t`a missing entry cuts off all before it`,
};

const oneLine = (text: string): string => redact(text).replace(/\s+/g, ' ');

/** A lane for each sender, with time running down. */
export class SenderTimeline {
  private readonly ids: string[];
  private readonly senders: Map<string, SeenSender>;

  constructor(private readonly routes: SessionRoutes) {
    this.senders = new Map([...routes.formerSenders, ...routes.senders].map((sender) => [plainId(sender.id), sender]));
    this.ids = [...this.senders.keys()].slice(0, MOST_RAILS);
  }

  heading(width: number): Line[] {
    const laneWidth = this.laneWidth(width);
    if (!laneWidth) return [];
    const titles = [...this.senders.values()].map(({ names, channel, id }) =>
      fit(line(span(names.at(-1) ?? id, this.toneOf(id)), channel && faint(` (${channel})`)), laneWidth),
    );
    return [line(fit([], TIME_WIDTH), ...titles)];
  }

  lines(index: number, width: number): Line[] {
    const turn = this.routes.turns[index] as ExposedLine;
    const cut = CUTS[turn.kind];
    if (cut) return [rule(width, line(faint(cut)))];
    const before = this.routes.turns[index - 1]?.at;
    const day = turn.at !== undefined && calendarDay(turn.at);
    const dated = day && (before === undefined || calendarDay(before) !== day) ? [line(faint(day))] : [];
    const time = fit(line(turn.at !== undefined && faint(clockTime(turn.at))), TIME_WIDTH);
    const exposed = turn.exposure
      ? [line(fit([], TIME_WIDTH), span('◄═ ', 'warn'), this.exposureLine(turn.exposure))]
      : [];
    return [...dated, line(time, this.row(turn, width)), ...exposed].map((one) => clip(one, width));
  }

  private laneWidth(width: number): number | undefined {
    const laneWidth = Math.floor((width - TIME_WIDTH) / this.senders.size);
    return this.senders.size > 1 && laneWidth >= LEAST_LANE_WIDTH ? laneWidth : undefined;
  }

  private row(turn: ExposedLine, width: number): Line {
    const isReply = turn.kind === 'reply';
    const lane = this.ids.indexOf(turn.senderId ?? '');
    const mark = isReply ? faint('◄') : span(turn.inferredFrom ? '○' : '●', this.toneOf(turn.senderId));
    const text = span(oneLine(turn.text), isReply ? 'faint' : 'plain');
    const laneWidth = this.laneWidth(width);
    if (laneWidth && lane >= 0) {
      const cell = (index: number): Line => (index === lane ? line(mark, ' ', text) : line(faint('│')));
      return this.ids.flatMap((_, index) => line(fit(cell(index), laneWidth - 1), ' '));
    }
    const rails = laneWidth ? [] : this.ids.flatMap((_, index) => line(index === lane ? mark : faint('│'), ' '));
    const who = isReply ? lane < 0 && mark : this.speaker(turn);
    return line(rails, who, who && ' ', text);
  }

  private speaker({ kind, sender, senderId }: ExposedLine): Line {
    if (senderId) return line(span(sender?.name ?? this.nameOf(senderId), this.toneOf(senderId)), faint(':'));
    if (kind !== 'unknown' && kind !== 'person') return line(faint(`${kind}:`));
    return line(span(`? ${sender?.name ?? t`someone`}${sender?.channel ? t` on ${sender.channel}` : ''}:`, 'warn'));
  }

  private toneOf(senderId: string | undefined): Tone {
    return senderId === undefined ? 'warn' : personTone(senderId, this.routes.sessionKey);
  }

  private nameOf(senderId: string): string {
    const sender = this.senders.get(senderId);
    return sender?.names.at(-1) ?? sender?.id ?? senderId;
  }

  private exposureLine(exposure: Exposure[]): Line {
    const messages = sumOf(exposure, (one) => one.messages);
    const summarised = sumOf(exposure, (one) => one.summarised);
    const summary = messages > 0 ? t`${messages} and a summary of ${summarised} more` : t`a summary of ${summarised}`;
    const amount = summarised > 0 ? summary : messages;
    const names = exposure.slice(0, MOST_NAMED).map(({ senderId }) => this.nameOf(senderId));
    if (exposure.length === 1)
      return line(span(t`this reply had ${amount} of ${names[0]}'s messages in context`, 'warn'));
    const who = faint(`: ${names.join(', ')}${exposure.length > MOST_NAMED ? ', …' : ''}`);
    return line(span(t`this reply had ${amount} messages from ${exposure.length} others in context`, 'warn'), who);
  }
}
