import type { Config } from '../../config/config.ts';
import type { Route } from '../../rules/routing.ts';
import { hanging } from '../layout.ts';
import { faint, joined, type Line, line, span, strong } from '../line.ts';
import { settingNote } from '../settings.ts';

/** Each decision between a message and its session key. */
export function routeStepLines({ steps, sessionKey }: Route, config: Config, width: number): Line[] {
  const outcome = sessionKey ? strong(sessionKey) : span('no agent takes the message; add a binding', 'bad');
  return [
    ...steps.flatMap(({ name, detail, setting }, index) => {
      const note = setting === 'agents' && !config.locate('agents.list') ? undefined : settingNote(config, setting);
      return hanging(line(faint(`${index === 0 ? '┌' : '├'} ${name.padEnd(7)}`)), [joined([detail, note])], width);
    }),
    ...hanging(line(faint('└─► ')), [line(outcome)], width),
  ];
}
