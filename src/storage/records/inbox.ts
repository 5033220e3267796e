import { groupedBy } from '../../model/collections.ts';
import { chatName } from '../../model/fate.ts';
import { parseJson } from '../../model/lenient.ts';
import { saidIn, wordIn } from '../../model/record-shapes.ts';
import type { Arrival, SentNote } from '../../model/records.ts';
import { MINUTE } from '../../model/time.ts';
import { bareId } from '../../rules/chats.ts';
import type { Tables } from './tables.ts';

const LEAST_ATTEMPTS = 5;
const OVERTAKEN_MS = 30 * MINUTE;
const SLACK_MS = 50;

function ingress(tables: Tables, since: number): Arrival[] {
  const columns = {
    channel_id: 'text',
    account_id: 'text',
    lane_key: 'text',
    status: 'text',
    payload_json: 'text',
    last_error: 'text',
    failed_reason: 'text',
    claim_owner: 'text',
    attempts: 'number',
    received_at: 'number',
    completed_at: 'number',
  } as const;
  const wanted = "WHERE t.received_at >= ? OR t.status IN ('pending', 'claimed') ORDER BY t.received_at, t.rowid";
  const rows = tables.rows('channel_ingress_events', columns, wanted, since);
  const [newest] = tables.rows(
    'channel_ingress_events',
    { received_at: 'number' },
    'ORDER BY t.received_at DESC LIMIT 1',
  );
  return rows.map((row) => {
    const { channel_id: channel = '', lane_key: lane = '', received_at: at = 0, attempts = 0 } = row;
    const { chatId, isBot, ...said } = saidIn(parseJson(row.payload_json ?? ''));
    const state = row.status === 'failed' ? 'abandoned' : row.status === 'completed' ? 'taken' : 'waiting';
    return {
      ...said,
      channel,
      account: row.account_id,
      peer: bareId(lane, channel) || (chatId ?? 'unknown'),
      at,
      state,
      takenAt: row.completed_at,
      isControl: lane.endsWith(':control'),
      isStuck: state === 'waiting' && (attempts >= LEAST_ATTEMPTS || at < (newest?.received_at ?? 0) - OVERTAKEN_MS),
      attempts,
      reason: row.failed_reason,
      error: row.last_error,
      claimOwner: row.claim_owner,
    };
  });
}

function pluginState(tables: Tables, ending: string, since: number): { channel: string; at: number; value: unknown }[] {
  const columns = { plugin_id: 'text', created_at: 'number', value_json: 'text' } as const;
  return tables
    .rows(
      'plugin_state_entries',
      columns,
      'WHERE t.namespace GLOB ? AND t.created_at >= ? ORDER BY t.created_at',
      ending,
      since,
    )
    .map(({ plugin_id: plugin = '', created_at: at = 0, value_json: json = '' }) => ({
      channel: plugin.replace(/-message-dispatch-dedupe$/, ''),
      at,
      value: parseJson(json),
    }));
}

/** The inbox erases what it has taken. The channel's cache has it, from a moment at which the inbox was handling it. */
function addWhatWasSaid(arrivals: readonly Arrival[], tables: Tables, since: number): void {
  const byChat = groupedBy(arrivals, chatName);
  for (const { channel, at, value } of pluginState(tables, '*.message-cache', since)) {
    const { chatId: peer = '', isBot, ...said } = saidIn(value);
    const ofChat = isBot ? [] : (byChat.get(chatName({ channel, peer })) ?? []);
    if (ofChat.some(({ messageId }) => messageId === said.messageId)) continue;
    const open = ofChat.filter(
      (one) => one.messageId === undefined && one.at <= at + SLACK_MS && at <= (one.takenAt ?? 0) + SLACK_MS,
    );
    const isCommand = said.text?.startsWith('/') === true;
    Object.assign(open.find(({ isControl }) => isControl === isCommand) ?? open[0] ?? {}, said);
  }
}

/** A channel notes each message that it lets in, so as not to run it twice. Its key ends in the chat and the message. */
function addAdmissions(arrivals: readonly Arrival[], tables: Tables, since: number): void {
  const notes = pluginState(tables, '*.message-dispatch-dedupe.*', 0).map(({ channel, at, value }) => {
    const [peer = '', messageId] = `${Object(value).key}`.match(/[\w-]+/g)?.slice(-2) ?? [];
    return { channel, peer, messageId, at };
  });
  const keptSince = new Map(notes.toReversed().map(({ channel, at }) => [channel, at]));
  const byChat = groupedBy(
    notes.filter(({ at }) => at >= since),
    chatName,
  );
  for (const arrival of arrivals) {
    const { channel, messageId, at, takenAt } = arrival;
    if (takenAt === undefined || !keptSince.has(channel)) continue;
    const isOwn = (note: (typeof notes)[number]): boolean =>
      messageId === undefined ? at <= note.at && Math.abs(takenAt - note.at) < 500 : note.messageId === messageId;
    const isNoted = byChat.get(chatName(arrival))?.some(isOwn) ?? false;
    // The notes expire before the inbox's rows do.
    if (isNoted || at > (keptSince.get(channel) ?? 0) - OVERTAKEN_MS) arrival.isAdmitted = isNoted;
  }
}

export function queryArrivals(tables: Tables, since: number): Arrival[] {
  const arrivals = ingress(tables, since);
  if (arrivals.length === 0) return arrivals;
  addWhatWasSaid(arrivals, tables, since);
  addAdmissions(arrivals, tables, since);
  return arrivals;
}

export const querySends = (tables: Tables, since: number): SentNote[] =>
  pluginState(tables, '*.sent-messages', since).map(({ channel, at, value }) => ({
    channel,
    peer: wordIn(value, 'chatId') ?? '',
    messageId: wordIn(value, 'messageId'),
    at,
  }));
