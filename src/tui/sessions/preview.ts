import { type HistoryPage, readHistory } from '../../inspect/history.ts';
import { transcriptOf } from '../../storage/installation.ts';
import { severityMark } from '../../view/findings.ts';
import { itemLines } from '../../view/history.ts';
import { hanging, rule } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { type Loader, pendingLines } from '../shell/loader.ts';
import type { Shell } from '../shell/pane.ts';

const MOST_MESSAGES = 20;
const ROWS_A_MESSAGE = 2;

/** Under the list, where no other pane is in sight: what is wrong with the selection, and its last messages. */
export class Preview {
  private readonly history: Loader<HistoryPage>;

  constructor(private readonly shell: Shell) {
    this.history = shell.loader();
  }

  lines(width: number, height: number): Line[] {
    const { session, installation, transcriptVersion } = this.shell;
    if (!session || height < 3) return [];
    const [worst] = this.shell.findingsFor(session);
    const warning = worst
      ? hanging(line(severityMark(worst.severity), ' '), [line(worst.message)], width).slice(0, 2)
      : [];
    const room = height - 1 - warning.length;
    const loaded = this.history.get({
      of: [session.key, session.store],
      version: [transcriptVersion],
      work: ({ signal }) =>
        readHistory(transcriptOf(installation, session), installation.profile, MOST_MESSAGES, { signal }),
    });
    const style = { width, unfolded: false, mostChars: 2 * width };
    const said = loaded.value?.items
      .slice(-room)
      .flatMap((item) => itemLines(item, style).slice(0, room > 10 ? ROWS_A_MESSAGE : 1));
    const body = said?.length === 0 ? [line(faint('No messages yet.'))] : (said ?? pendingLines(loaded, width));
    return [rule(width, line(session.key)), ...warning, ...body.slice(-room)];
  }
}
