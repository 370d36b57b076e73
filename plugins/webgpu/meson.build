backend_summary += {'webgpu': 'off: not written'}
