import { asFailure, BadInput, Failure } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { hasSameConfig } from '../../../storage/installation.ts';
import { textLines } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { outliveOutput } from '../../output.ts';
import { inboundLine, inboundMessage } from './inbound-message.ts';
import { inputLines } from './input.ts';
import { agreeOn, interruptibly, openController, reportWrite, resultLines } from './write.ts';

const WHAT = t`Hand the message to the engine`;

/** How soon a change in the stores counts. An edit of the config does at once, as it may part two people. */
const LOOK_AGAIN_MS = 1000;

interface Options {
  wait: boolean;
}

/** Each line is accepted before the next is read, and answered when its turn ends. A bad line stops no other. */
async function feed(app: App, options: Options): Promise<undefined> {
  const { output, flags, terminal } = app;
  const { wait } = options;
  const pending = new Set<Promise<void>>();
  let [number, failures] = [0, 0];
  let first: Failure | undefined;
  let lookedAt = performance.now();
  const lookAgainIfDue = async (): Promise<void> => {
    if (performance.now() - lookedAt < LOOK_AGAIN_MS && hasSameConfig(await app.installation())) return;
    await (await app.catalog()).refresh();
    lookedAt = performance.now();
  };

  // The replies are in the outbox, so the turns go on whether or not anyone reads the answers.
  for (const stream of [terminal.stdout, terminal.stderr]) stream.on('error', outliveOutput).setMaxListeners(0);
  const unlessClosed = (print: () => Promise<void>): Promise<void> | undefined =>
    terminal.stdout.destroyed ? undefined : print().catch(() => {});

  const handle = async (line: string | BadInput, at: number, onAccepted: () => void): Promise<void> => {
    try {
      if (line instanceof BadInput) throw line;
      const { message, unknownFields } = inboundLine(line, options);
      const unknown = unknownFields.length > 0 ? { unknownFields } : undefined;
      if (unknown)
        output.remark(
          textLines(t`stdin:${at}: not a field of a message, and not passed on: ${unknownFields.join(', ')}`, 'warn'),
        );
      await lookAgainIfDue();
      const perform = await agreeOn(app, WHAT, { action: 'inbound', message, wait, detach: !wait, onAccepted });
      const result = await perform();
      await unlessClosed(() =>
        flags.json
          ? output.json({ line: at, ...result, ...unknown }, { oneLine: true, unmasked: { reply: result.reply } })
          : output.lines(resultLines(app, result)),
      );
    } catch (error) {
      const failure = asFailure(error);
      const { code, message, hint } = failure;
      [first, failures] = [first ?? failure, failures + 1];
      if (flags.json)
        await unlessClosed(() => output.json({ line: at, error: { code, message, hint } }, { oneLine: true }));
      else output.failure(new Failure(code, `stdin:${at}: ${message}`, hint));
    }
  };

  app.engineOptions.isServer = wait;
  await (await openController(app)).recover();
  for await (const line of inputLines(app)) {
    number++;
    if (typeof line === 'string' && line.trim() === '') continue;
    await new Promise<void>((accepted) => {
      const handling = handle(line, number, accepted).finally(() => {
        pending.delete(handling);
        accepted();
      });
      pending.add(handling);
    });
  }
  await interruptibly(app, () => Promise.all(pending));
  if (first)
    throw Object.assign(first, { message: t`${failures} of the messages failed.`, hint: t`The others were handled.` });
}

export function run(app: App, text: string, options: Options): Promise<Report | undefined> {
  if (text === '-') return feed(app, options);
  const { wait } = options;
  return reportWrite(app, WHAT, {
    action: 'inbound',
    message: inboundMessage({ ...options, text }),
    wait,
    detach: !wait,
  });
}
