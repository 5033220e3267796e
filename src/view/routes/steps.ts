import type { Config } from '../../config/config.ts';
import { type Admission, isRefusal } from '../../rules/admission.ts';
import type { Route } from '../../rules/routing.ts';
import { shortPlace } from '../format.ts';
import { hanging } from '../layout.ts';
import type { Tone } from '../line.ts';
import { faint, joined, type Line, line, span, strong } from '../line.ts';
import { settingNote } from '../settings.ts';

const DECISIONS: Record<Admission['decision'], [string, Tone]> = {
  allow: ['let in', 'good'],
  mention: ['let in only with a mention', 'warn'],
  pairing: ['not let in until paired', 'bad'],
  deny: ['not let in', 'bad'],
  unknown: ['cannot tell whether it is let in', 'warn'],
};

function admissionLines({ decision, setting, reason }: Admission, config: Config, width: number): Line[] {
  const place = setting === undefined ? undefined : config.locate(setting);
  const said = joined([line(span(...DECISIONS[decision]), `: ${reason}`), place && faint(shortPlace(place))]);
  return hanging(line(faint('┌ access ')), [said], width);
}

/** Each decision between a message and its session key. */
export function routeStepLines(
  { steps, sessionKey }: Route,
  config: Config,
  width: number,
  admission?: Admission,
): Line[] {
  const landing = isRefusal(admission)
    ? line(span('no session', 'bad'), faint(`. Once let in: ${sessionKey}`))
    : strong(`${sessionKey}`);
  const outcome = sessionKey ? landing : span('no agent takes the message; add a binding', 'bad');
  // The engine has no gate, so there is nothing to say of it.
  const access = admission?.setting ? admissionLines(admission, config, width) : [];
  return [
    ...access,
    ...steps.flatMap(({ name, detail, setting }, index) => {
      const note = setting === 'agents' && !config.locate('agents.list') ? undefined : settingNote(config, setting);
      return hanging(
        line(faint(`${index + access.length === 0 ? '┌' : '├'} ${name.padEnd(7)}`)),
        [joined([detail, note])],
        width,
      );
    }),
    ...hanging(line(faint('└─► ')), [line(outcome)], width),
  ];
}
