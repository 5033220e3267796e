import { faultIn } from '../../llm/failures.ts';
import { ModelFailure, OVERFLOW, type Reply } from '../../llm/provider.ts';
import type { Entry } from '../../model/entry.ts';
import { asFailure, type Failure } from '../../model/errors.ts';
import type { Item, Outcome } from '../../model/inbox.ts';
import { inEnglish, t } from '../../model/language.ts';
import { type Block, type Message, textBlock, toolCallsOf } from '../../model/message.ts';
import type { Row } from '../../model/session.ts';
import { SECOND } from '../../model/time.ts';
import { markerAfter, type Request } from '../../rules/request/request.ts';
import { localTimeOf } from '../../rules/request/user-text.ts';
import { isFailedCall } from '../../rules/turns/calls.ts';
import { Compactor } from '../compaction/compactor.ts';
import { connectionOf, providerOf } from '../host.ts';
import { flushBeforeReset } from '../memory/flush.ts';
import type { Dispatcher } from '../queue/dispatcher.ts';
import { assertSoundConfig } from '../sessions/config-guard.ts';
import { enterSession } from '../sessions/lifecycle.ts';
import { runTool, TOOL_SPECS } from '../tools/tools.ts';
import { withDeadline } from './abort.ts';
import { ModelContext, pruningTotals } from './context.ts';
import { postReply } from './replies.ts';
import type { Run } from './run.ts';
import { assistantMessage, brokenOffMessage, resultMessage, routeFields, userEntry } from './stored.ts';
import { answeredBy, recordTurn } from './turn-record.ts';

const MOST_ROUNDS = 50;
const MOST_STARTS = 4;
const DEFAULT_TIMEOUT_SECONDS = 600;

const CRASHED = 'The process was killed during this call, which may or may not have taken effect.';
const SKIPPED = 'Not run: the turn was stopped, or a new message came first.';

const isFromPerson = ({ origin }: Item): boolean => origin.kind === 'chat' || origin.kind === 'operator';

const timeoutSecondsOf = ({ files }: Run): number =>
  (files.installation.config.settings.agents?.defaults?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) || Infinity;

/** One turn: its messages, then the model and the tools by turns until there is an answer. */
class Exchange {
  /** What this turn has stored, in this process or in one that was killed. */
  private readonly messages: Message[] = [];
  private readonly items: Item[];
  /** The items that the next answer is for. */
  private readonly unanswered: Item[];
  private readonly context: ModelContext;
  private readonly compactor: Compactor;
  private failure?: Failure;

  constructor(
    private readonly run: Run,
    private readonly engine: Dispatcher,
    private readonly row: Row,
    /** The run's, or the timeout. */
    private readonly signal: AbortSignal,
  ) {
    const { files, turn } = run;
    this.items = [...turn.items];
    this.unanswered = turn.items.slice(turn.answered);
    this.context = new ModelContext(files, row, connectionOf(engine.host, files, row));
    this.compactor = new Compactor(this.context, this.item, this.signal);
  }

  private get item(): Item {
    return this.items.at(-1) ?? this.run.turn.items[0];
  }

  async complete(): Promise<Outcome> {
    const earlier = await this.run.begin(this.row);
    await this.compactor.recover(earlier);
    this.messages.push(...earlier.flatMap(({ message }) => message ?? []));
    this.run.files.log(earlier.length > 0 ? 'turn.resumed' : 'turn.started', this.item, {
      messages: this.items.length,
    });
    // A tool may have had its effect, so it is never run a second time.
    await this.refuseOpenCalls(CRASHED);
    await this.receive(this.items.filter((item) => !earlier.some(({ id }) => id === item.id)));
    while (this.messages.at(-1)?.role !== 'assistant') {
      if (await this.callModel()) await this.runTools();
    }
    const outcome = await recordTurn(this.context, this.item, this.messages, this.failure);
    await this.post(outcome);
    if (outcome.reply !== undefined) await this.compactor.makeRoom(await this.context.nextRequest(false));
    const { note } = this.compactor;
    if (outcome.error && note) outcome.error.hint += `\n${note}`;
    return { ...outcome, note: [outcome.note, note].filter(Boolean).join(' ') || undefined };
  }

  private async post(outcome: Outcome): Promise<void> {
    const { files } = this.run;
    await postReply(files, this.engine.inboxOf(files), this.unanswered.splice(0), outcome);
  }

  private async store(messages: Message[], ...more: Entry[]): Promise<void> {
    await this.run.files.append(this.row, [...messages.map((message) => ({ type: 'message', message })), ...more]);
    this.messages.push(...messages);
  }

  private async receive(items: Item[]): Promise<void> {
    const { files } = this.run;
    if (items.length === 0) return;
    const localTime = files.isNative ? localTimeOf(files.now(), files.installation.config.settings) : undefined;
    const entries = items.map((item) => userEntry(item, files.now(), localTime));
    await files.update(() => ({
      ...Object.assign({}, ...items.map(({ origin }) => routeFields(origin))),
      ...(files.rowRules.hasClocks && items.some(isFromPerson) && { lastInteractionAt: files.now() }),
      ...(this.messages.length === 0 && { startedAt: files.now() }),
    }));
    await files.append(this.row, entries);
    this.messages.push(...entries.flatMap(({ message }) => message ?? []));
  }

  /** Stores the model's next message, or why there is none. False if that ends the turn. */
  private async callModel(mayCompact = true): Promise<boolean> {
    const { files } = this.run;
    const { connection } = this.context;
    let text = '';
    const show = (shown: string): void => this.engine.host.onReply(files.key, shown);
    const onText = (piece: string): void => {
      text += piece;
      if (piece) show(text);
    };
    const onRetry = (): void => {
      text = '';
      show(text);
    };
    const onRefusal = (why: string): void => files.log('turn.retried', this.item, { level: 'warn', message: why });
    let [message, marker, reply]: [Message?, Entry?, Reply?] = [];
    try {
      this.assertMayGoOn();
      const request = await this.nextRequest();
      this.signal.throwIfAborted();
      const { model, messages } = request;
      if (request.ranRound) files.log('context.pruned', this.item, pruningTotals(request));
      const call = { sessionKey: files.key, model, system: this.context.system(), messages, tools: TOOL_SPECS };
      reply = await providerOf(connection)({
        ...call,
        purpose: 'turn',
        signal: this.signal,
        onText,
        onRetry,
        onRefusal,
      });
      const fault = faultIn(reply, model);
      if (fault) throw fault;
      message = assistantMessage(reply, model, files.now());
      marker = markerAfter(request, files.now(), toolCallsOf(message).length === 0);
    } catch (error) {
      const failure = this.signal.aborted ? this.timeoutFailure() : asFailure(error);
      if (failure?.code === OVERFLOW && mayCompact && (await this.compactor.afterOverflow()))
        return this.callModel(false);
      this.failure = failure;
      message = brokenOffMessage(
        text,
        failure && inEnglish(failure.message),
        connection.model,
        files.now(),
        reply?.usage,
      );
    }
    await this.store([message], ...(marker ? [marker] : [])).finally(() => show(''));
    return !isFailedCall(message);
  }

  private async nextRequest(): Promise<Request> {
    const isPromptNew = this.messages.length === 1;
    const request = await this.context.nextRequest(isPromptNew);
    return (await this.compactor.makeRoom(request)) ? this.context.nextRequest(isPromptNew) : request;
  }

  private assertMayGoOn(): void {
    assertSoundConfig(this.run.files.installation);
    if ((this.run.turn.starts ?? 0) >= MOST_STARTS) {
      throw new ModelFailure(
        'turn-abandoned',
        `This turn was cut short ${MOST_STARTS} times, and is given up.`,
        t`Send it again.`,
      );
    }
    const sincePrompt = this.messages.slice(this.messages.findLastIndex(({ role }) => role === 'user'));
    if (sincePrompt.filter(({ role }) => role === 'assistant').length >= MOST_ROUNDS) {
      throw new ModelFailure(
        'too-many-rounds',
        t`The model called tools ${MOST_ROUNDS} times without answering.`,
        t`Ask it to go on, or for less.`,
      );
    }
  }

  private timeoutFailure(): Failure | undefined {
    if (this.run.signal.aborted) return undefined;
    const hint = t`Try again, or raise agents.defaults.timeoutSeconds.`;
    return new ModelFailure('turn-timeout', t`The turn timed out after ${timeoutSecondsOf(this.run)}s.`, hint);
  }

  private openCalls(): Block[] {
    const at = this.messages.findLastIndex(({ role }) => role === 'assistant');
    const reply = this.messages[at];
    return reply ? toolCallsOf(reply).slice(this.messages.length - at - 1) : [];
  }

  private async refuseOpenCalls(why: string): Promise<void> {
    const results = this.openCalls().map((call) => resultMessage(call, [textBlock(why)], true, this.run.files.now()));
    if (results.length > 0) await this.store(results);
  }

  /** A steering message gets in after the call that is running, and takes the place of those not yet made. */
  private async runTools(): Promise<void> {
    const { run, engine, signal, item } = this;
    const answered = this.openCalls().length === 0 ? answeredBy(this.messages.at(-1), item, this.row) : undefined;
    if (answered) await this.post(answered);
    let steering: Item[] = [];
    do {
      const [call] = this.openCalls();
      if (signal.aborted) break;
      if (call) await this.store([await runTool(call, { run, engine, signal, item })]);
      steering = signal.aborted ? [] : await run.takeSteering(answered);
    } while (steering.length === 0 && this.openCalls().length > 0);
    await this.refuseOpenCalls(SKIPPED);
    this.items.push(...steering);
    this.unanswered.push(...steering);
    for (const steered of steering) run.files.log('message.steered', steered);
    await this.receive(steering);
  }
}

export async function answer(run: Run, engine: Dispatcher): Promise<Outcome> {
  const row = await run.files.row();
  const hasBegun = run.turn.start !== undefined && run.turn.start.sessionId === row.sessionId;
  const { files, turn } = run;
  const inTime = <T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> =>
    withDeadline(run.signal, timeoutSecondsOf(run) * SECOND, work);
  const takeLastNotes = (old: Row): Promise<void> =>
    inTime((signal) =>
      flushBeforeReset(new ModelContext(files, old, connectionOf(engine.host, files, old)), turn.items[0], signal),
    );
  const entered = hasBegun ? row : await enterSession(files, turn, takeLastNotes);
  return inTime((signal) => new Exchange(run, engine, entered, signal).complete());
}
