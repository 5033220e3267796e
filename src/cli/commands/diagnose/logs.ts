import { LogReader, POLLING } from '../../../inspect/logs/reader.ts';
import { findSession, resolveSession } from '../../../inspect/sessions/resolve.ts';
import type { LogEvent } from '../../../model/event.ts';
import { coalesced } from '../../../model/observable.ts';
import { agentOfKey } from '../../../rules/keys.ts';
import type { Installation } from '../../../storage/installation.ts';
import { textLines } from '../../../view/line.ts';
import { eventLine } from '../../../view/logs.ts';
import type { App } from '../../app.ts';

interface Options {
  follow?: boolean;
  session?: string;
  limit: number;
}

/** The log outlives a deleted session, so a whole key need not be in the store. */
const keyNamed = async (installation: Installation, name: string): Promise<string> =>
  agentOfKey(name) ? (findSession(installation, name)?.key ?? name) : (await resolveSession(installation, name)).key;

export async function run(app: App, { follow, session, limit }: Options): Promise<undefined> {
  const installation = await app.installation();
  const sessionKey = session === undefined ? undefined : await keyNamed(installation, session);
  const reader = new LogReader(installation, {
    sessionKey,
    limit,
    except: sessionKey === undefined ? undefined : POLLING,
  });
  const titles = await app.titles();
  const print = async (events: LogEvent[]): Promise<void> => {
    for (const event of events) {
      if (app.flags.json) await app.output.json(event, { oneLine: true });
      else await app.output.lines([eventLine(event, titles, app.now(), { showsSession: !sessionKey })]);
    }
  };
  const latest = await reader.read();
  if (latest.length === 0) app.output.remark(textLines(reader.whyEmpty(), 'faint'));
  await print(latest);
  if (!follow) return;
  const printNew = coalesced(async () => print(await reader.read()));
  await new Promise((_, fail) => {
    const stop = reader.watch(() => {
      printNew().catch((error) => {
        stop();
        fail(error);
      });
    });
  });
}
