import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline/promises';
import type { Write, WriteResult } from '../../../control/backend.ts';
import type { Controller } from '../../../control/controller.ts';
import { findByPerson, findSession, mainKeyOf, noSuchSession } from '../../../inspect/sessions/resolve.ts';
import { readTitles } from '../../../inspect/sessions/titles.ts';
import { Refusal } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { fold } from '../../../model/lenient.ts';
import type { Target } from '../../../model/session.ts';
import { chosenAgent } from '../../../storage/installation.ts';
import { faint, joined, type Line, line, plainText, strong, textLines } from '../../../view/line.ts';
import { proposalLines } from '../../../view/proposal.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { withLiveReply } from './live-reply.ts';

const canAsk = ({ terminal }: App): boolean => terminal.stdin.isTTY === true && terminal.stderr.isTTY === true;

/** `--yes` answers for the operator. Without it or a terminal, the answer is no. */
async function confirm(app: App, question: Line[], signal?: AbortSignal): Promise<boolean> {
  if (app.flags.yes || !canAsk(app)) return app.flags.yes ?? false;
  app.output.remark(question);
  const prompt = createInterface({ input: app.terminal.stdin, output: app.terminal.stderr });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
  const answer = await Promise.race([prompt.question(t`Go ahead? [y/N] `, { signal }).catch(() => ''), closed]);
  prompt.close();
  return ['y', 'yes'].includes(fold(answer));
}

export async function requireConsent(app: App, what: string, details: Line[]): Promise<void> {
  if (await confirm(app, [[strong(`${what}?`)], ...details])) return;
  const hint = canAsk(app)
    ? t`Answer y to go ahead.`
    : [...details.map(plainText), t`Pass --yes to go ahead.`].join('\n');
  throw new Refusal('not-confirmed', t`${what}: not confirmed, so nothing was done.`, hint);
}

export async function openController(app: App): Promise<Controller> {
  if (!app.engineOptions.isServer) app.engineOptions.startRunner = () => startRunner(app);
  const controller = await app.controller();
  controller.ask = async (question, signal) => {
    if (app.flags.yes || canAsk(app)) return confirm(app, textLines(question), signal);
    app.output.remark(textLines(t`${question}\nAnswer in the terminal UI, or with "clawscope permission".`, 'faint'));
    return undefined;
  };
  return controller;
}

/** The session that a name means. With `mayCreate`, `main` need not exist yet. */
export async function targetNamed(app: App, name: string, { mayCreate = false } = {}): Promise<Target> {
  // A store may have to be rebuilt before the name resolves.
  await (await openController(app)).recover();
  await (await app.catalog()).refresh();
  const installation = await app.installation();
  const session = findSession(installation, name) ?? (await findByPerson(installation, name));
  if (session) return (await readTitles(installation, [session])).targetFor(session);
  const key = mainKeyOf(installation);
  if (mayCreate && ['main', key].includes(fold(name))) return { key, agentId: chosenAgent(installation) };
  throw noSuchSession(installation, name);
}

/** A process that runs what is waiting and then ends. */
function startRunner({ flags, terminal }: App): void {
  const { stateDir, profile, config, rules, dev, set = [] } = flags;
  const named = Object.entries({ 'state-dir': stateDir, profile, config, rules }).filter(([, value]) => value);
  const passed = [...named, ...set.map((overlay) => ['set', overlay])].map(([flag, value]) => `--${flag}=${value}`);
  const words = [...process.argv.slice(1, 2), 'run-queue', ...passed, ...(dev ? ['--dev'] : [])];
  spawn(process.execPath, words, { detached: true, stdio: 'ignore', env: terminal.env }).unref();
}

/** Every write of the command line: propose, and ask if need be. Returns the way to perform it. */
export async function agreeOn(app: App, what: string, write: Write): Promise<() => Promise<WriteResult>> {
  const controller = await openController(app);
  const proposal = await controller.propose(write);
  if (proposal.needsConfirmation) await requireConsent(app, what, proposalLines(proposal));
  return () => controller.perform(proposal);
}

/** Meanwhile, Ctrl-C aborts the turns of this process instead of killing it. */
export async function interruptibly<T>(app: App, work: () => Promise<T>): Promise<T> {
  const controller = await app.controller();
  const abort = (): void => void controller.close('abort');
  process.once('SIGINT', abort);
  try {
    return await work();
  } finally {
    process.off('SIGINT', abort);
  }
}

/** A reply goes to stdout alone, so that a script can use it. */
export function resultLines(app: App, { sessionKey, sessionId, status, reply, note, doubt }: WriteResult): Line[] {
  if (reply === undefined)
    return [
      line(note ?? `${status}.`),
      ...(doubt ? textLines(doubt, 'warn') : []),
      ...(sessionKey ? [joined([faint(sessionKey), sessionId && faint(sessionId)])] : []),
    ];
  if (note) app.output.remark(textLines(note, 'faint'));
  return textLines(reply);
}

export async function reportWrite(app: App, what: string, write: Write): Promise<Report> {
  const perform = await agreeOn(app, what, write);
  const result = await interruptibly(app, () => withLiveReply(app, perform));
  const unmasked = write.action === 'inbound' ? { reply: result.reply } : undefined;
  return { json: result, unmasked, lines: () => resultLines(app, result) };
}
