import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { markDelivered } from '../../../control/engine/asides.ts';
import { asFailure, BadInput, NotFound, Refusal } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { fileVersion } from '../../../storage/files.ts';
import { outboxFile, readOutbox } from '../../../storage/outbox.ts';
import { line, textLines } from '../../../view/line.ts';
import { outgoingReplyLines } from '../../../view/outbox.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { inputLines } from './input.ts';

const POLL_MS = 50;

/** Acknowledging a reply twice is no mistake, as delivery is at least once. */
async function acknowledge(app: App, ids: string[]): Promise<string[]> {
  const done = await markDelivered(await app.installation(), (await app.controller()).access(), ids);
  const stray = ids.find((id) => !z.uuid().safeParse(id).success);
  if (stray === undefined) return done;
  throw new NotFound(
    'no-such-reply',
    t`"${stray}" is not the id of a reply.`,
    t`"clawscope outbox" lists them. Any others were acknowledged.`,
  );
}

/** An id a line, until the input ends. Those that come during one write share the next. */
async function acknowledgeInput(app: App, onDone: (ids: string[]) => void): Promise<void> {
  const ids: string[] = [];
  let writing = Promise.resolve();
  const write = async (): Promise<void> => {
    try {
      if (ids.length > 0) onDone(await acknowledge(app, ids.splice(0)));
    } catch (error) {
      app.output.failure(asFailure(error));
    }
  };
  for await (const id of inputLines(app)) {
    if (id instanceof BadInput) app.output.failure(id);
    else if (id.trim() !== '' && ids.push(id.trim()) === 1) writing = writing.then(() => sleep(POLL_MS)).then(write);
  }
  await writing;
}

/** Prints what waits, and then each new reply. */
async function follow(app: App, stateDir: string, signal: AbortSignal): Promise<void> {
  let [printed, version] = [new Set<string>(), ''];
  while (!signal.aborted) {
    const [startedAt, current] = [performance.now(), fileVersion(outboxFile(stateDir))];
    const waiting = current === version ? undefined : readOutbox(stateDir, Date.now()).waiting;
    // A long backlog is read less often.
    const pause = Math.max(POLL_MS, 10 * (performance.now() - startedAt));
    for (const reply of waiting?.filter(({ id }) => !printed.has(id)) ?? []) {
      await (app.flags.json
        ? app.output.json({}, { oneLine: true, unmasked: reply })
        : app.output.lines(outgoingReplyLines(reply, Date.now())));
    }
    if (waiting) [printed, version] = [new Set(waiting.map(({ id }) => id)), current];
    await sleep(pause);
  }
}

export async function run(app: App, options: { follow?: boolean; ack?: string[] }): Promise<Report | undefined> {
  const { paths, detection } = await app.installation();
  if (detection.owner !== 'native')
    throw new Refusal(
      'unsupported',
      t`${paths.stateDir} is OpenClaw's, which has no outbox here.`,
      t`Its gateway delivers its replies.`,
    );
  const { ack } = options;
  const readsInput = ack?.includes('-') === true;
  const acknowledged = ack
    ? await acknowledge(
        app,
        ack.filter((id) => id !== '-'),
      )
    : [];
  if (options.follow) {
    const ended = new AbortController();
    await Promise.all([
      follow(app, paths.stateDir, ended.signal),
      readsInput && acknowledgeInput(app, () => {}).then(() => ended.abort()),
    ]);
    return undefined;
  }
  if (readsInput) await acknowledgeInput(app, (ids) => acknowledged.push(...ids));
  const { waiting: replies, expired, unreadableLines } = readOutbox(paths.stateDir, app.now());
  for (const number of unreadableLines)
    app.output.remark(
      textLines(t`${outboxFile(paths.stateDir)}:${number}: the line cannot be read, and is skipped.`, 'faint'),
    );
  const summary = [
    ack && t`Acknowledged ${acknowledged.length}.`,
    t`Waiting for delivery: ${replies.length}.`,
    expired.length > 0 && t`Expired undelivered: ${expired.length}.`,
  ];
  return {
    json: { acknowledged: ack && acknowledged, expired: expired.length },
    unmasked: { replies },
    lines: () => [
      ...(ack ? [] : replies.flatMap((reply) => outgoingReplyLines(reply, app.now()))),
      line(summary.filter(Boolean).join(' ')),
    ],
  };
}
