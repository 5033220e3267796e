import { useEffect, useMemo, useState } from 'react';
import { LogReader, POLLING } from '../../inspect/logs/reader.ts';
import type { LogEvent } from '../../model/event.ts';
import { type Loaded, useLoad } from '../hooks/use-load.ts';
import { useStateFor } from '../hooks/use-state-for.ts';
import { useInstallation } from '../hooks/use-stores.ts';

const MOST_EVENTS = 2000;

/** The latest events of one session, or of all. The log is watched only while the component is on screen. */
export function useLogEvents(
  sessionKey: string | undefined,
): Loaded<{ events: readonly LogEvent[]; whyEmpty: string }> {
  const [installation] = useStateFor([useInstallation().config], useInstallation());
  // A read that is cancelled has lost its place in the log, so the next one starts over.
  const [cancelledReads, setCancelledReads] = useState(0);
  const [changes, setChanges] = useState(0);
  const tail = useMemo(
    () => ({
      reader: new LogReader(installation, { sessionKey, limit: MOST_EVENTS, except: POLLING }),
      events: [] as LogEvent[],
      cancelledReads,
    }),
    [installation, sessionKey, cancelledReads],
  );
  useEffect(() => {
    const onChange = (): void => setChanges((count) => count + 1);
    onChange();
    return tail.reader.watch(onChange);
  }, [tail]);
  return useLoad({
    of: [tail],
    version: [changes],
    async work({ signal }) {
      const added = await tail.reader
        .read(signal)
        .finally(() => signal.aborted && setCancelledReads((count) => count + 1));
      if (added.length > 0) tail.events = [...tail.events, ...added].slice(-MOST_EVENTS);
      return { events: tail.events, whyEmpty: tail.events.length > 0 ? '' : tail.reader.whyEmpty() };
    },
  });
}
