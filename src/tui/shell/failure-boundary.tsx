import { Component, type ReactNode } from 'react';
import { asFailure, type Failure } from '../../model/errors.ts';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';

interface Props {
  /** The children get another try when this changes. */
  triesAgainFor: unknown;
  children: ReactNode;
}

/** A pane that fails takes nothing else down with it. */
export class FailureBoundary extends Component<Props, { failure?: Failure }> {
  override state: { failure?: Failure } = {};

  static getDerivedStateFromError(error: unknown): { failure: Failure } {
    return { failure: asFailure(error) };
  }

  override componentDidUpdate({ triesAgainFor }: Props): void {
    if (this.state.failure && triesAgainFor !== this.props.triesAgainFor) this.setState({ failure: undefined });
  }

  override render(): ReactNode {
    const { failure } = this.state;
    return failure ? (
      <Panel>
        <Pending failure={failure} isLoading={false} />
      </Panel>
    ) : (
      this.props.children
    );
  }
}
