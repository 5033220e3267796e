import { groupedBy } from '../../model/collections.ts';
import { t } from '../../model/language.ts';
import { isRecord } from '../../model/lenient.ts';
import { type Message, textOf, toolCallsOf } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import { redactedStart } from '../../model/secrets.ts';
import type { StepName } from '../../rules/profiles/request.ts';
import { contentSize, PLAIN, type Scale, tokensIn } from '../../rules/pruning/size.ts';
import type { Change, Decision } from '../../rules/request/request.ts';
import type { EditKind } from '../../rules/request/step.ts';
import { utterancesOf } from '../../rules/turns/speakers.ts';

/** One message of a preview. */
export interface ContextRow extends Omit<Decision, 'whyKept'> {
  role: string;
  toolName?: string;
  /** A few words to know it by: a call's argument, or the start of its text. */
  subject(): string;
  /** `kept` allows for changes of form, which `changes` lists. */
  action: 'kept' | Exclude<EditKind, 'edited' | 'moved'>;
  /** The step behind `action`. `provider` stands for the provider's own clearing. */
  step?: StepName | 'provider';
  reason: string;
  charsBefore: number;
  charsAfter: number;
  /** The same with wide characters weighted as the release does. A quarter of it estimates the tokens. */
  sizeBefore: number;
  sizeAfter: number;
}

const SUBJECT_CHARS = 400;

function argumentOf(input: unknown): string | undefined {
  const values = Object.values(isRecord(input) ? input : {});
  return values.find((one) => typeof one === 'string') ?? (values.length > 0 ? JSON.stringify(input) : undefined);
}

function subjectOf(message: Message, callInput: unknown): string {
  if (message.role === 'user') return utterancesOf(message).at(-1)?.text ?? '';
  const argument = message.role === 'toolResult' && argumentOf(callInput);
  if (argument) return argument;
  const names = toolCallsOf(message).map(({ name }) => name);
  const text = textOf(message.content).replace(/^[^\n]*\n\n<summary>\n|\n<\/summary>$/g, '');
  return text || (names.length > 0 ? t`calls ${names.join(', ')}` : (message.errorMessage ?? ''));
}

type Loss = Change & { action: ContextRow['action'] };
const isLoss = (change: Change): change is Loss => change.action !== 'edited' && change.action !== 'moved';

/** Pruning is what the operator has come to see, so it is named even when a guard then cuts some more. */
function decisiveChange({ changes, sent }: Decision): Loss | undefined {
  const losses = changes.filter(isLoss);
  return (sent && losses.find(({ step }) => step === 'pruning')) ?? losses.at(-1);
}

const sizeOf = (message: Message | undefined, scale: Scale): number => (message ? contentSize(message, scale) : 0);

export function rowsOf(decisions: readonly Decision[], scale: Scale): ContextRow[] {
  const calls = new Map<string | undefined, unknown>();
  return decisions.flatMap((decision) => {
    const { entry, age, stored, sent, whyKept, isProtected, changes } = decision;
    const message = stored ?? sent;
    if (!message) return [];
    for (const call of toolCallsOf(message)) calls.set(call.id, call.arguments);
    const input = calls.get(message.toolCallId);
    const sizeBefore = sizeOf(stored, scale);
    const {
      action = 'kept',
      step,
      reason = whyKept ?? changes[0]?.reason ?? t`sent as stored`,
    } = decisiveChange(decision) ?? {};
    return {
      // Spelled out, because V8 takes ten times as long to extend a spread.
      entry,
      age,
      stored,
      sent,
      changes,
      isProtected,
      role: message.role,
      toolName: message.toolName,
      subject: () => redactedStart(subjectOf(message, input), SUBJECT_CHARS).replace(/\s+/g, ' ').trim(),
      action,
      step,
      reason,
      charsBefore: sizeOf(stored, PLAIN),
      charsAfter: sizeOf(sent, PLAIN),
      sizeBefore,
      sizeAfter: sent === stored ? sizeBefore : sizeOf(sent, scale),
    };
  });
}

export interface Share {
  name: string;
  count: number;
  tokensBefore: number;
  tokensAfter: number;
}

/** What fills the context, largest first. Rows without a name are left out. */
export function sharesBy(rows: readonly ContextRow[], nameOf: (row: ContextRow) => string | undefined): Share[] {
  const shares = [...groupedBy(rows, nameOf)].flatMap(([name, group]) =>
    name === undefined
      ? []
      : {
          name,
          count: group.length,
          tokensBefore: tokensIn(sumOf(group, ({ sizeBefore }) => sizeBefore)),
          tokensAfter: tokensIn(sumOf(group, ({ sizeAfter }) => sizeAfter)),
        },
  );
  return shares.sort((a, b) => b.tokensAfter - a.tokensAfter);
}
