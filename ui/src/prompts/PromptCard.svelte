<!-- The run's open prompt. Each prompt gets a new instance, so no focus or click carries over to the next. -->
<script lang="ts">
  import { Hand, ShieldAlert, TextCursorInput } from 'lucide';

  import type { Prompt } from '../bindings';
  import Button from '../components/Button.svelte';
  import Icon from '../components/Icon.svelte';
  import type { Run } from '../run/run.svelte';
  import { view } from '../state/view.svelte';
  import ApprovalDetails from './ApprovalDetails.svelte';
  import TimeLeft from './TimeLeft.svelte';

  const { run, prompt }: { run: Run; prompt: Prompt } = $props();
  /** Longer than a double click, so that its second click cannot approve the next prompt. */
  const ENABLE_DELAY_MS = 800;
  const ICONS = {
    approval: ShieldAlert,
    scope: ShieldAlert,
    site: ShieldAlert,
    value: TextCursorInput,
    hand_over: Hand,
  };
  const { about } = $derived(prompt);
  let canApprove = $state(false);
  let answered = $state(false);
  let text = $state('');
  const isManualControl = $derived(run.state.is_manual_control);

  // A change of `isManualControl` restarts the delay, because "Done, go on" replaces the button under the pointer.
  $effect(() => {
    void isManualControl;
    canApprove = false;
    const enableTimer = setTimeout(() => (canApprove = true), ENABLE_DELAY_MS);
    return () => clearTimeout(enableTimer);
  });

  function sendAnswer(yes: boolean) {
    answered = true;
    // `text` is the value when a value prompt is accepted, and an instruction when an approval is denied.
    const answerText = yes === (about.type === 'value') ? text : '';
    void run.sendCommand({ type: 'answer', id: prompt.id, yes, text: answerText || null });
  }

  function allowAlways() {
    answered = true;
    void run.sendCommand({ type: 'allow_always', id: prompt.id });
  }

  function stopPicking() {
    view.tool = undefined;
    void run.sendCommand({ type: 'stop' });
  }

  function onsubmit(event: Event) {
    event.preventDefault();
    if (text) sendAnswer(about.type === 'value');
  }
</script>

{#snippet denyButton()}<Button label="Deny" disabled={answered} onclick={() => sendAnswer(false)} />{/snippet}

<section id="prompt" class="card" tabindex="-1" aria-label="Waiting for you">
  <div class="row title-bar" role="alert">
    <span class="row warning"><Icon icon={ICONS[about.type]} size={16} /></span>
    <h2 class="grow">{run.promptTitle}{about.type === 'value' || about.type === 'hand_over' ? '' : '?'}</h2>
    {#if !isManualControl}<span class="numeric muted small" role="timer">
        Expires in <TimeLeft {run} {prompt} />
      </span>{/if}
  </div>
  {#if about.type !== 'hand_over'}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <div class="scroll body" tabindex="0">
      {#if about.type === 'approval'}
        <ApprovalDetails runId={run.id} card={about.card} />
      {:else if about.type === 'scope'}
        This address is outside the run's scope, and nothing has been sent to it. Approving adds its site for this run
        only.
      {:else if about.type === 'site'}
        {about.why} Approving sends its redacted text, in this run only.
      {:else}
        The task gives no value for this field.{about.private
          ? ' It is private, so what you type is kept as a secret and never stored.'
          : ''}
      {/if}
    </div>
  {/if}
  {#if run.promptRule}
    <div class="row rule">
      <p class="grow small" id="prompt-rule"><span class="muted">Rule:</span> {run.promptRule}</p>
      <Button
        label="Always allow this here"
        title="Approve, and save this rule in Settings"
        aria-describedby="prompt-rule"
        disabled={!canApprove || answered}
        onclick={allowAlways}
      />
    </div>
  {/if}
  <form class="row footer" {onsubmit}>
    {#if about.type === 'value'}
      <input
        class="grow"
        type={about.private ? 'password' : 'text'}
        aria-label={about.field}
        autocomplete="off"
        bind:value={text}
      />
      {@render denyButton()}
      <Button type="submit" variant="primary" label="Use this value" disabled={answered || !text} />
    {:else if about.type === 'hand_over'}
      <p class="grow small">
        {isManualControl
          ? 'Your mouse and keys now go to the page. What you type in a private field is never stored.'
          : view.pickKind
            ? 'Click what the task needs. The run stops when you are done.'
            : 'Use the page yourself, then hand it back and the run goes on.'}
      </p>
      {#if view.pickKind}
        <Button label="Done picking" onclick={stopPicking} />
      {:else}
        {@render denyButton()}
      {/if}
      <Button
        variant="primary"
        label={isManualControl ? 'Done, go on' : 'Use the page'}
        disabled={isManualControl && !canApprove}
        onclick={() => run.toggleManualControl()}
      />
    {:else}
      {#if about.type === 'approval'}
        <input
          class="grow"
          aria-label="Instruction to go with a denial"
          placeholder="If you deny, say what to do instead (optional)"
          bind:value={text}
        />
      {:else}
        <span class="grow"></span>
      {/if}
      {@render denyButton()}
      <Button variant="primary" label="Approve" disabled={!canApprove || answered} onclick={() => sendAnswer(true)} />
    {/if}
  </form>
</section>

<style>
  section {
    display: flex;
    flex: none;
    flex-direction: column;
    max-height: 52%;
    margin: 0 12px 12px;
    border-color: var(--warning-border);
  }
  .title-bar {
    flex: none;
    padding: 6px 12px;
    border-radius: 7px 7px 0 0;
    background: var(--warning-background);
  }
  .title-bar h2 {
    max-height: 4.4em;
    overflow: hidden;
  }
  .body {
    padding: 8px 12px;
    border-bottom: 1px solid var(--border);
  }
  .rule {
    flex: none;
    padding: 8px 12px 0;
  }
  .footer {
    flex: none;
    padding: 8px 12px;
  }
</style>
