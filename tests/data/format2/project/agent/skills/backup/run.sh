#!/bin/sh
echo begin


echo done
