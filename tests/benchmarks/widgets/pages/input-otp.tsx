import { OTPInput, REGEXP_ONLY_DIGITS } from 'input-otp';

import { renderWidget, usePageState } from './react-page.tsx';

const SLOT_STYLE = { width: 40, height: 40, border: '1px solid' };

renderWidget({
  code() {
    const [code, setCode] = usePageState('');
    return (
      <OTPInput
        aria-label="Code"
        maxLength={6}
        pattern={REGEXP_ONLY_DIGITS}
        value={code}
        onChange={setCode}
        render={({ slots }) => (
          <div style={{ display: 'flex' }}>
            {slots.map((slot, index) => (
              <div key={index} style={SLOT_STYLE}>
                {slot.char}
              </div>
            ))}
          </div>
        )}
      />
    );
  },
});
