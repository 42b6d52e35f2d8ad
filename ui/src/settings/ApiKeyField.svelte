<script lang="ts">
  import { type KeyOwner, type KeyStatus, commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';

  const { owner, label }: { owner: KeyOwner; label: string } = $props();
  let status: KeyStatus | null = $state.raw(null);
  let key = $state('');

  const loadStatus = async () => (status = await commands.getKeyStatus(owner));
  void loadStatus();

  async function saveKey(value: string | null) {
    await commands.setKey(owner, value);
    key = '';
    await loadStatus();
  }
</script>

{#if status}
  <div class="row">
    <Field {label} hint="Kept in the keychain, or read from {status.variable}.">
      <input
        type="password"
        autocomplete="off"
        placeholder={status.present ? 'A key is set' : 'No key yet'}
        bind:value={key}
      />
    </Field>
    <span class="row">
      <Button label="Save the key" disabled={!key.trim()} onclick={() => saveKey(key)} />
      <Button label="Forget" disabled={!status.present} onclick={() => saveKey(null)} />
    </span>
  </div>
{/if}

<style>
  span {
    flex: none;
  }
</style>
