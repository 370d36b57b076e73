# shellcheck shell=bash
install_wgpu() { :; }
