import { recommend } from '../../../inspect/replay/recommend.ts';
import { replay } from '../../../inspect/replay/replay.ts';
import type { ReplaySupposition } from '../../../inspect/replay/simulation.ts';
import { t } from '../../../model/language.ts';
import type { Session } from '../../../model/session.ts';
import { adviceLines, answerLines } from '../../../view/context/advice.ts';
import { replayLines } from '../../../view/context/replay.ts';
import { line } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function reportReplay(app: App, sessions: Session[], supposed: ReplaySupposition): Promise<Report> {
  const job = { onProgress: app.output.progress('replaying') };
  const report = await replay(await app.installation(), sessions, supposed, job);
  return { json: { fidelity: 'estimated', ...report }, lines: (width) => replayLines(report, width) };
}

export async function reportAdvice(
  app: App,
  sessions: Session[],
  supposed: ReplaySupposition,
  applies: boolean,
): Promise<Report> {
  const job = { onProgress: app.output.progress('replaying') };
  const advice = await recommend(await app.installation(), sessions, supposed, job);
  const json = { fidelity: 'estimated', ...advice };
  const { changes } = advice.recommendation;
  if (!applies) return { json, lines: (width) => adviceLines(advice, t`add --apply to write it`, width) };
  if (changes.length === 0) {
    const unchanged = line(t`The config is left as it is: there is nothing to apply.`);
    return { json: { ...json, applied: null }, lines: (width) => [...adviceLines(advice, '', width), [], unchanged] };
  }
  if (!app.flags.json) app.output.remark(answerLines(advice));
  const { reportWrite } = await import('../control/write.ts');
  const applied = await reportWrite(app, t`Change the config`, { action: 'configure', changes });
  return { ...applied, json: { ...json, applied: applied.json } };
}
