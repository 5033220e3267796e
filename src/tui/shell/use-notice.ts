import { useEffect, useMemo, useState } from 'react';
import { asFailure } from '../../model/errors.ts';
import { SECOND } from '../../model/time.ts';
import { type Span, span, type Tone } from '../../view/line.ts';

export interface NoticeCommands {
  notify(message: string, tone?: Tone): void;
  /** Shows a failure, with its hint. */
  report(error: unknown): void;
  dismissNotice(): void;
}

const NOTICE_MS = 8 * SECOND;

/** The sentence above the footer. It goes with the next key, and unless it is a failure, by itself. */
export function useNotice(): [Span | undefined, NoticeCommands] {
  const [notice, setNotice] = useState<Span>();
  useEffect(() => {
    const timer = notice && notice.tone !== 'bad' ? setTimeout(setNotice, NOTICE_MS, undefined) : undefined;
    return () => clearTimeout(timer);
  }, [notice]);

  const commands = useMemo(
    (): NoticeCommands => ({
      notify: (message, tone) => setNotice(span(message, tone)),
      report(error) {
        if (error instanceof Error && error.name === 'AbortError') return;
        const { message, hint } = asFailure(error);
        setNotice(span(`✗ ${message} ${hint}`, 'bad'));
      },
      dismissNotice: () => setNotice(undefined),
    }),
    [],
  );
  return [notice, commands];
}
