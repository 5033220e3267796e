import { memo, type ReactElement } from 'react';
import { readingProblems } from '../../inspect/sessions/summary.ts';
import { t } from '../../model/language.ts';
import { severityMark } from '../../view/findings.ts';
import { shortPlace } from '../../view/format.ts';
import { hanging } from '../../view/layout.ts';
import { faint, line } from '../../view/line.ts';
import { Lines } from '../components/lines.tsx';
import { useInstallation } from '../hooks/use-stores.ts';
import { usePane } from '../shell/contexts.ts';

const MOST_ROWS = 4;

/** Above the list: what keeps sessions or settings from being read. */
export const ReadingProblems = memo(function ReadingProblems(): ReactElement {
  const [installation, { width }] = [useInstallation(), usePane()];
  const lines = readingProblems(installation)
    .slice(0, MOST_ROWS + 1)
    .flatMap(({ severity, message, file, line: at }) => {
      const place = file && !message.includes(file) && faint(`${shortPlace({ file, line: at })} `);
      const text = line(place, message.replace(`${installation.paths.stateDir}/`, ''));
      return hanging(line(severityMark(severity), ' '), [text], width);
    });
  return (
    <Lines
      lines={lines.length <= MOST_ROWS ? lines : [...lines.slice(0, MOST_ROWS - 1), [faint(t`  … 6 shows them all`)]]}
    />
  );
});
