import { createInterface } from 'node:readline';
import type { Write } from '../../../control/backend.ts';
import { asFailure, Failure } from '../../../model/errors.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { inboundLine, inboundMessage } from './inbound-message.ts';
import { agreeOn, interruptibly, openController, reportWrite, resultLines } from './write.ts';

const WHAT = 'Hand the message to the engine';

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

  const handle = async (line: string, at: number, onAccepted: () => void): Promise<void> => {
    try {
      const write: Write = { action: 'inbound', message: inboundLine(line, options), wait, detach: !wait, onAccepted };
      const perform = await agreeOn(app, WHAT, write);
      const result = await perform();
      await (flags.json
        ? output.json({ line: at, ...result }, { oneLine: true })
        : output.lines(resultLines(app, result)));
    } catch (error) {
      const failure = asFailure(error);
      const { code, message, hint } = failure;
      [first, failures] = [first ?? failure, failures + 1];
      if (flags.json) await output.json({ line: at, error: { code, message, hint } }, { oneLine: true });
      else output.failure(new Failure(code, `stdin:${at}: ${message}`, hint));
    }
  };

  app.engineOptions.isServer = wait;
  await (await openController(app)).recover();
  for await (const line of createInterface({ input: terminal.stdin, crlfDelay: Infinity })) {
    number++;
    if (line.trim() === '') continue;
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
    throw Object.assign(first, { message: `${failures} of the messages failed.`, hint: 'The others were handled.' });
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
