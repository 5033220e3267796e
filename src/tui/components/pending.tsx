import type { ReactElement } from 'react';
import { t } from '../../model/language.ts';
import { gauge, percent } from '../../view/format.ts';
import { faint, line } from '../../view/line.ts';
import type { Loaded } from '../hooks/use-load.ts';
import { Lines, Paragraph } from './lines.tsx';

/** What stands in for a value that has not been loaded. */
export function Pending({ failure, isLoading, progress }: Loaded<unknown>): ReactElement {
  if (failure) {
    return (
      <>
        <Paragraph text={`✗ ${failure.message}`} tone="bad" />
        <Paragraph text={failure.hint} tone="faint" />
      </>
    );
  }
  if (!isLoading || progress === undefined)
    return <Paragraph text={isLoading ? t`Reading…` : t`Cancelled.`} tone="faint" />;
  return <Lines lines={[line(gauge(progress, 20), faint(` ${percent(progress)}`))]} />;
}
