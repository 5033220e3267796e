import { setTimeout as sleep } from 'node:timers/promises';
import type { Alarm } from '../../../doctor/alarms.ts';
import { gatewayUnchecked } from '../../../doctor/checks/gateway.ts';
import { Monitor } from '../../../doctor/monitor.ts';
import { Unreachable } from '../../../gateway/errors.ts';
import { whyEmpty } from '../../../inspect/sessions/why-empty.ts';
import { asFailure, NotFound } from '../../../model/errors.ts';
import type { Finding } from '../../../model/finding.ts';
import { inEnglish, inLanguage, t } from '../../../model/language.ts';
import { SECOND } from '../../../model/time.ts';
import { alarmLines, alarmText } from '../../../view/alarms.ts';
import { textLines } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import { jsonText } from '../../output.ts';
import { Hook } from './watch-hook.ts';

const RETRY_MS = 5 * SECOND;

/** A gateway elsewhere that is down when the watch starts is the first thing to report, not a reason to give up. */
async function waitForRemote(app: App, onAlarm: (alarm: Alarm) => void): Promise<void> {
  let finding: Finding | undefined;
  for (;;) {
    const failure = await app.catalog().then(() => app.missedRemote, asFailure);
    if (!(failure instanceof Unreachable)) break;
    if (!finding) {
      finding = { code: 'gateway-down', severity: 'warning', message: failure.message, fix: failure.hint };
      onAlarm({ event: 'raised', finding, atStart: true });
    }
    await app.close();
    await sleep(RETRY_MS);
  }
  if (finding) onAlarm({ event: 'cleared', finding });
}

/** A hook gets JSON, which is the same in every language. */
function inEnglishThroughout(alarm: Alarm, at: number): object {
  const { finding } = alarm;
  const reworded = JSON.stringify({ ...finding, names: undefined }, (_, value) =>
    typeof value === 'string' ? inEnglish(value) : value,
  );
  const english = { ...alarm, finding: { ...JSON.parse(reworded), names: finding.names } };
  return { ...english, at, text: inLanguage('en', () => alarmText(english)) };
}

export async function run(app: App, { exec }: { exec?: string }): Promise<undefined> {
  const { output, flags, now } = app;
  const warn = (text: string): void => output.remark(textLines(text, 'warn'));
  const hook = exec === undefined ? undefined : new Hook(exec, app.terminal.env, warn);

  function onAlarm(alarm: Alarm): void {
    const event = { ...alarm, at: now(), text: alarmText(alarm) };
    void (flags.json ? output.json(event, { oneLine: true }) : output.lines(alarmLines(alarm, event.at, output.width)));
    hook?.give(`${jsonText(inEnglishThroughout(alarm, event.at))}\n`);
  }
  await waitForRemote(app, onAlarm);
  const catalog = await app.catalog();
  const { installation } = catalog;
  if (!installation.hasState)
    throw new NotFound('no-state', t`There is nothing to watch.`, whyEmpty(installation) ?? '');
  const monitor = new Monitor({ catalog, now, gatewayHealth: () => app.gatewayHealth(), onAlarm });

  // A gateway that is down has its finding. One that is up and will not talk would leave the watch blind in silence.
  let blindSpot: string | undefined;
  monitor.subscribe(() => {
    const { gateway } = monitor.health;
    const isShut = gateway?.state === 'unasked' || (gateway?.state === 'up' && !gateway.channels);
    const [unchecked] = isShut ? gatewayUnchecked(gateway) : [];
    if (unchecked && unchecked.why !== blindSpot) warn(t`Not watched: ${unchecked.what}. ${unchecked.why}`);
    blindSpot = unchecked?.why;
  });

  const place = installation.options.remote?.source.location ?? installation.paths.stateDir;
  if (!flags.json) output.remark(textLines(t`Watching ${place}. Ctrl-C stops.`, 'faint'));
  catalog.start();
  monitor.start();
  return new Promise(() => {});
}
