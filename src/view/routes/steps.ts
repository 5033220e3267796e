import type { Config } from '../../config/config.ts';
import { t } from '../../model/language.ts';
import { termFor } from '../../model/terms.ts';
import { type Admission, isRefusal } from '../../rules/admission.ts';
import type { Route } from '../../rules/routing.ts';
import { shortPlace } from '../format.ts';
import { fit, hanging } from '../layout.ts';
import type { Tone } from '../line.ts';
import { faint, joined, type Line, line, span, strong } from '../line.ts';
import { settingNote } from '../settings.ts';

const DECISIONS: Record<Admission['decision'], [string, Tone]> = {
  allow: [t`let in`, 'good'],
  mention: [t`let in only with a mention`, 'warn'],
  pairing: [t`not let in until paired`, 'bad'],
  deny: [t`not let in`, 'bad'],
  unknown: [t`cannot tell whether it is let in`, 'warn'],
};

function admissionLines({ decision, setting, reason }: Admission, config: Config, width: number): Line[] {
  const place = setting === undefined ? undefined : config.locate(setting);
  const said = joined([line(span(...DECISIONS[decision]), `: ${reason}`), place && faint(shortPlace(place))]);
  return hanging(fit([faint(`┌ ${t`access`}`)], 9), [said], width);
}

/** Each decision between a message and its session key. */
export function routeStepLines(
  { steps, sessionKey }: Route,
  config: Config,
  width: number,
  admission?: Admission,
): Line[] {
  const landing = isRefusal(admission)
    ? line(span(t`no session`, 'bad'), faint(t`. Once let in: ${sessionKey}`))
    : strong(`${sessionKey}`);
  const outcome = sessionKey ? landing : span(t`no agent takes the message; add a binding`, 'bad');
  // The engine has no gate, so there is nothing to say of it.
  const access = admission?.setting ? admissionLines(admission, config, width) : [];
  return [
    ...access,
    ...steps.flatMap(({ name, detail, setting }, index) => {
      const note = setting === 'agents' && !config.locate('agents.list') ? undefined : settingNote(config, setting);
      return hanging(
        line(fit([faint(`${index + access.length === 0 ? '┌' : '├'} ${termFor(name)}`)], 9)),
        [joined([detail, note])],
        width,
      );
    }),
    ...hanging(line(faint('└─► ')), [line(outcome)], width),
  ];
}
